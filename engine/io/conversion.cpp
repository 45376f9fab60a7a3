#include "engine/io/conversion.h"

#include "engine/base/atomic_file.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/io/model/graph_def.h"
#include "engine/io/model/meta_graph.h"
#include "engine/io/model_paths.h"
#include "engine/io/wire/text_proto.h"
#include "proto/saved_model.pb.h"

namespace graft {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> losses_as_graph(const Model& model) {
  std::vector<std::string> parts;
  if (!model.variables.empty())
    parts.push_back("the values of " + counted(std::ssize(model.variables), "variable"));
  if (!model.tables.empty()) parts.push_back("the content of " + counted(std::ssize(model.tables), "table"));
  if (!model.signatures.empty()) parts.push_back(counted(std::ssize(model.signatures), "signature"));
  if (!model.assets.empty()) parts.push_back(counted(std::ssize(model.assets), "asset"));
  if (!model.collections.empty()) parts.push_back(counted(std::ssize(model.collections), "collection"));
  if (parts.empty()) return {};
  return {fmt::format("a GraphDef leaves out {}; 'graft rewrite' makes one that stands alone",
                      join(parts, ", "))};
}

std::vector<std::string> convert_to_graph(const Model& model, const fs::path& from,
                                          const LoadOptions& options, const fs::path& to, Format format) {
  std::vector<std::string> losses = losses_as_graph(model);
  const ModelFile file = open_model_file(from);
  const std::string_view binary = file.kind == Model::Kind::graph_def
                                      ? file.content.bytes
                                      : graph_def_of(choose_meta_graph(file, options.tags)).bytes;
  check_message_size(binary.size());
  AtomicFile out(to);
  if (format == Format::binary_graph) {
    out.write(binary);
  } else {
    for (const std::string& loss : print_graph_def(binary, [&](std::string_view text) { out.write(text); })) {
      losses.push_back(fmt::format("text cannot hold {}, which is left out", loss));
    }
  }
  out.commit();
  return losses;
}

/// Loaders need a signature, so a bare graph gets one from its Placeholders to its sinks.
void infer_boundary(Model& model) {
  for (const NodeId id : model.graph.nodes()) {
    const Node& node = model.graph.node(id);
    if (node.is("Placeholder")) {
      model.boundary.inputs.push_back(node.name);
    } else if (!model.graph.has_consumers(id) && model.graph.dtype({id, 0}) != DType::invalid) {
      model.boundary.outputs.push_back(node.name);
    }
  }
}

std::vector<std::string> convert_to_saved_model(Model& model, const fs::path& from,
                                                const LoadOptions& options, const fs::path& to) {
  std::vector<std::string> losses;
  if (model.kind != Model::Kind::graph_def) {
    const ModelFile file = open_model_file(from);
    const int64_t others = std::ssize(meta_graphs_of(file)) - 1;
    const bool has_objects =
        choose_meta_graph(file, options.tags).find(pb::MetaGraphDef::kObjectGraphDefFieldNumber).has_value();
    if (others > 0) losses.push_back("the result leaves out " + counted(others, "other meta graph"));
    if (has_objects)
      losses.emplace_back("the result has the signatures, but not the Python objects behind them");
    std::error_code ignored;
    if (!losses.empty() && fs::equivalent(fs::absolute(file.path).parent_path(), to, ignored)) {
      throw Error("converting in place would lose part of the model: " + join(losses, "; "),
                  "name a new directory");
    }
  }
  if (model.signatures.empty() && !model.saver) infer_boundary(model);
  if (model.signatures.empty() && model.saver) {
    losses.emplace_back("the result has no signature; 'graft rewrite --no-freeze --outputs NAMES' makes one");
  }
  save_model(model, to, Format::saved_model);
  return losses;
}

}  // namespace

std::vector<std::string> convert_model(const fs::path& from, const LoadOptions& options, const fs::path& to,
                                       Format format) {
  check_destination(to, format);
  LoadOptions loading = options;
  if (format == Format::saved_model) loading.unused_functions = true;
  Model model = load_model(from, loading);
  FileAccesses files;
  add_model_reads(files, model, options);
  add_model_writes(files, to, format);
  check_overwriting(files);
  return format == Format::saved_model ? convert_to_saved_model(model, from, options, to)
                                       : convert_to_graph(model, from, options, to, format);
}

}  // namespace graft
