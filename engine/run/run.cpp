#include "engine/run/run.h"

#include <algorithm>
#include <functional>
#include <set>

#include "engine/base/error_context.h"
#include "engine/base/file_endings.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/traversal.h"
#include "engine/io/feeds.h"
#include "engine/run/names.h"
#include "engine/run/shape_check.h"

namespace graft {
namespace {

std::pair<std::string, std::string> split_written_feed(const std::string& written) {
  const size_t equals = written.find('=');
  if (equals == std::string::npos || equals == 0) {
    throw Error(fmt::format("cannot read the feed '{}'", written), "write NAME=VALUE or NAME=FILE.npy");
  }
  return {written.substr(0, equals), written.substr(equals + 1)};
}

Feeds gather_feeds(const Model& model, RunNames& names, const RunRequest& request) {
  Feeds feeds;
  const auto feed = [&](const std::string& name, const std::function<Tensor(DType)>& read) {
    const Port port = model.graph.tensor_named(names.input(name));
    const DType dtype = without_reference(model.graph.dtype(port));
    feeds[model.graph.name(port)] =
        in_context(fmt::format("feed '{}'", name), [&] { return converted_feed(read(dtype), dtype); });
  };
  for (const auto& entry : request.feeds) feed(entry.first, [&](DType /*dtype*/) { return entry.second; });
  for (const std::string& written : request.written_feeds) {
    const std::pair<std::string, std::string> parts = split_written_feed(written);
    const std::string& text = parts.second;
    feed(parts.first, [&](DType dtype) {
      return names_an_array_file(text) ? read_npy(text) : parse_feed_literal(text, dtype);
    });
  }
  return feeds;
}

std::vector<std::string> unfed_inputs(const Model& model, const SessionOptions& options,
                                      const std::vector<std::string>& fetches) {
  const auto nodes_of = [&](const std::vector<std::string>& tensors) {
    return mapped(tensors, [&](const std::string& name) { return model.graph.node_named(node_in(name)); });
  };
  const std::vector<NodeId> fed = nodes_of(model.boundary.inputs);
  std::vector<bool> needed = ancestors(model.graph, nodes_of(fetches), fed);
  for (const NodeId id : fed) needed[id] = false;
  std::vector<std::string> unfed;
  for (const NodeId id : model.graph.nodes()) {
    const Node& node = model.graph.node(id);
    if (!needed[id] || !node.is("Placeholder")) continue;
    const std::string type = describe_type(model.graph.dtype({id}), placeholder_shape(node, model.producer));
    unfed.push_back(fmt::format("'{}' ({})", options.input_label(node.name), type));
  }
  return unfed;
}

}  // namespace

RunReport run_model(Model model, const RunRequest& request) {
  RunNames names(model, request.signature);
  const std::vector<std::string> wanted = request.fetches.empty() ? names.default_outputs() : request.fetches;
  std::vector<std::string> fetches =
      mapped(wanted, [&](const std::string& name) { return names.output(name); });
  for (const std::string& name : request.initializers)
    model.boundary.initializers.push_back(names.output(name));
  const Feeds feeds = gather_feeds(model, names, request);
  for (const auto& [name, value] : feeds) model.boundary.inputs.push_back(name);

  ShapeChecker checker(model);
  SessionOptions options{
      .seed = request.seed, .limits = request.limits, .input_labels = names.input_labels()};
  if (request.check_shapes) options.observer = std::bind_front(&ShapeChecker::observe, &checker);
  std::vector<Fetched> fetched = Session(model, options).try_run(feeds, fetches);

  RunReport report;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (fetched[i].value.object()) {
      fetched[i] = {.outcome = Fetched::Outcome::unsupported,
                    .problem = fmt::format("'{}' is a {}, which has no values to show", wanted[i],
                                           to_string(fetched[i].value.dtype()))};
    }
    report.outputs.push_back({wanted[i], std::move(fetched[i])});
  }
  if (!std::ranges::all_of(report.outputs,
                           [](const auto& output) { return output.fetched.problem.empty(); })) {
    report.missing_feeds = unfed_inputs(model, options, fetches);
  }
  if (request.check_shapes) report.shape_check = checker.result();
  return report;
}

void RunReport::require_complete() const {
  std::vector<Diagnostic> problems;
  std::set<std::string> seen = {""};
  for (const Output& output : outputs) {
    if (seen.insert(output.fetched.problem).second) problems.push_back({output.fetched.problem});
  }
  if (problems.empty()) return;
  constexpr size_t most_listed = 50;
  if (!missing_feeds.empty())
    problems.back().hint = "use --feed or --feeds for " + list_some(missing_feeds, most_listed);
  throw Error(std::move(problems));
}

std::vector<std::filesystem::path> feed_files(const RunRequest& request) {
  std::vector<std::filesystem::path> files;
  for (const std::string& written : request.written_feeds) {
    if (names_an_array_file(written)) files.emplace_back(split_written_feed(written).second);
  }
  return files;
}

std::optional<Diagnostic> save_outputs(const RunReport& report, const std::filesystem::path& path) {
  NamedTensors tensors;
  for (const auto& [name, fetched] : report.outputs) {
    if (fetched.value.valid()) tensors[name] = fetched.value;
  }
  if (path.extension() != ".npy") {
    write_npz(path, tensors);
    if (lowercase_ending(path) == ".npz") return std::nullopt;
    return misleading_ending(path, "a .npz archive", "end the name in .npz or .npy, or print with --json");
  }
  if (tensors.size() != 1) {
    throw Error(fmt::format("a .npy file holds one array, not {}", tensors.size()),
                "choose one with --fetch, or write a .npz file");
  }
  write_npy(path, tensors.begin()->second);
  return std::nullopt;
}

}  // namespace graft
