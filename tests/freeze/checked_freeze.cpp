#include "tests/freeze/checked_freeze.h"

#include <algorithm>
#include <set>

#include "engine/base/text.h"
#include "engine/graph/traversal.h"
#include "engine/graph/validate.h"
#include "engine/tensor/convert.h"

namespace graft::testing {
namespace {

/// Function, then node.
using NodeNames = std::set<std::pair<std::string, std::string>>;

NodeNames all_names(const Model& model) {
  NodeNames names;
  for (const NodeId id : model.graph.nodes()) names.emplace("", model.graph.name(id));
  for (const auto& [name, function] : model.functions) {
    for (const NodeId id : function.body.nodes()) {
      if (!function.is_interface(id)) names.emplace(name, function.body.name(id));
    }
  }
  return names;
}

void check_is_fixed_point(const Model& result, FreezeOptions options) {
  options.inputs.clear();
  options.renames.clear();
  options.keep.clear();
  if (!result.boundary.kept.empty()) return;
  options.outputs = result.signatures.empty() ? result.boundary.outputs : Names();
  Journal journal;
  freeze(result, options, journal);
  for (const Firing& firing : journal.firings()) FAIL_CHECK("fired again: " << firing.rewriter->id);
}

Tensor run_first_output(const Model& model, const EntryPoint& entry, const Feeds& feeds,
                        std::string Counterpart::* name) {
  Feeds named;
  for (const Counterpart& input : entry.inputs) named[input.*name] = feeds.at(input.label);
  return Session(model).run(named, {entry.outputs.front().*name}).front();
}

}  // namespace

void define(Model& model, const std::string& name, const std::string& body, const Names& results,
            const Names& must_run) {
  Function function{.name = name, .body = model_of(body).graph};
  Graph& graph = function.body;
  function.control_sink = graph.add(Function::named(name).body.node(0));
  for (const NodeId id : graph.nodes()) {
    if (!graph.node(id).is("Placeholder")) continue;
    graph.update(id, make_node(graph.name(id), "_Arg",
                               {{"T", graph.dtype({id})}, {"index", std::ssize(function.arguments)}}));
    function.arguments.push_back(id);
  }
  for (const std::string& result : results) {
    const Port port = graph.tensor_named(result);
    function.add_result("result" + std::to_string(function.results.size()), graph.dtype(port), port);
  }
  for (const std::string& node : must_run) graph.add_control(graph.node_named(node), function.control_sink);
  model.functions.emplace(name, std::move(function));
}

void store(Model& model, const std::string& variable, const Tensor& value) {
  model.kind = Model::Kind::meta_graph;
  model.variables[variable] = {variable + "/key", [value] { return value; }};
}

void sign(Model& model, const std::string& name, const std::map<std::string, std::string>& inputs,
          const std::map<std::string, std::string>& outputs) {
  const auto described = [&](const std::string& tensor) {
    return SignatureTensor{tensor, model.graph.dtype(model.graph.tensor_named(tensor))};
  };
  for (const auto& [key, tensor] : inputs) model.signatures[name].inputs[key] = described(tensor);
  for (const auto& [key, tensor] : outputs) model.signatures[name].outputs[key] = described(tensor);
}

void check_accounts_for(const Journal& journal, const Model& before, const Model& after) {
  NodeNames names = all_names(before);
  for (const Firing& firing : journal.firings()) {
    for (const std::string& name : firing.removed)
      CHECK_MESSAGE(names.erase({firing.function, name}) == 1, name);
    for (const std::string& name : firing.added)
      CHECK_MESSAGE(names.emplace(firing.function, name).second, name);
  }
  CHECK(names == all_names(after));
}

Frozen checked_freeze(const Model& model, const FreezeOptions& options) {
  Journal journal;
  Frozen frozen = freeze(model, options, journal);
  check_is_fixed_point(frozen.model, options);
  finish(frozen.model, options, journal);
  validate(frozen.model);
  check_accounts_for(journal, model, frozen.model);
  return frozen;
}

std::string freeze_error(const Model& model, const FreezeOptions& options) {
  Journal journal;
  return error_of([&] { freeze(model, options, journal); });
}

Tensor floats(const std::vector<float>& values) { return Tensor::of<float>({std::ssize(values)}, values); }

std::vector<double> result_of(const Frozen& frozen, const Feeds& feeds) {
  const EntryPoint& entry = frozen.entry_points.front();
  const Tensor result = run_first_output(frozen.model, entry, feeds, &Counterpart::result);
  CHECK(identical(result, run_first_output(*frozen.reference, entry, feeds, &Counterpart::reference)));
  return to_doubles(result);
}

Names ops_of(const Graph& graph) {
  std::set<std::string> ops;
  for (const NodeId id : graph.nodes()) ops.insert(graph.node(id).op->name);
  return {ops.begin(), ops.end()};
}

size_t count_op(const Graph& graph, std::string_view op) {
  return std::ranges::count_if(graph.nodes(), [&](NodeId id) { return graph.node(id).is(op); });
}

bool waits_for(const Graph& graph, const std::string& later, const std::string& earlier) {
  return ancestors(graph, std::vector{graph.node_named(later)})[graph.node_named(earlier)];
}

std::string notes_of(const Frozen& frozen) { return join(frozen.notes, "\n"); }

}  // namespace graft::testing
