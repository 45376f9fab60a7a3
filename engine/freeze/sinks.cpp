#include <algorithm>

#include "engine/analysis/handles.h"
#include "engine/analysis/nesting.h"
#include "engine/base/text.h"
#include "engine/freeze/state.h"
#include "engine/graph/traversal.h"

namespace graft {
namespace {

bool applies_gradients(const Node& node) {
  const std::string& op = node.op->name;
  return node.op->origin == Op::Origin::builtin && node.op->effect == Effect::write &&
         op.find("Apply") != std::string::npos;
}

bool in_gradient_scope(const std::string& name) {
  return std::ranges::any_of(split(name, '/'), [](const std::string& scope) {
    return scope == "gradients" || scope.starts_with("gradients_") || scope == "gradient_tape";
  });
}

/// By id: what saves, restores, trains or reports on the model, and all that follows from it.
std::vector<bool> training_nodes(const Model& model) {
  const Graph& graph = model.graph;
  const std::vector<NodeId> ids = graph.nodes();
  const bool trains = std::ranges::any_of(ids, [&](NodeId id) { return applies_gradients(graph.node(id)); });
  std::vector<NodeId> roots = saver_nodes(model);
  for (const NodeId id : ids) {
    const Node& node = graph.node(id);
    if (applies_gradients(node) || node.op->name.ends_with("Summary") || node.is("VarIsInitializedOp") ||
        node.is("IsVariableInitialized") || (trains && in_gradient_scope(node.name))) {
      roots.push_back(id);
    }
  }
  return descendants(graph, roots);
}

/// The variable or table itself, or the read that TensorFlow puts beside each.
bool only_shows_state(const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  if (holds_state(node)) return true;
  const bool reads = node.is("Identity") || node.is("ReadVariableOp") || node.is("LookupTableExportV2");
  return reads && graph.control_inputs(id).empty() && holds_state(graph.node(graph.input(id, 0).node));
}

/// What is left over when a branch or a loop is built, and cannot be fetched.
bool is_loose_end(const Graph& graph, NodeId id, const Nesting& nesting) {
  const auto is_switch = [&](NodeId at) { return graph.node(at).op->flow == Flow::switch_; };
  return nesting.in_loop(id) || is_switch(id) ||
         (graph.node(id).is("Identity") && is_switch(graph.input(id, 0).node) &&
          graph.dtype({id}) == DType::boolean);
}

/// By id: what follows from a write that is no initializer. Beside a checkpoint, such writes are training.
std::vector<bool> operations_on_state(const Model& model, const std::vector<bool>& fed) {
  std::vector<NodeId> writes = model.variables.empty() ? model.graph.nodes() : std::vector<NodeId>();
  std::erase_if(writes, [&](NodeId id) {
    const Node& node = model.graph.node(id);
    const bool may_initialize = overwrites_state(node) || !called_functions(node, model.functions).empty();
    return node.op->effect != Effect::write || (may_initialize && !fed[id]);
  });
  return descendants(model.graph, writes);
}

/// By id: the nodes that may be outputs of a graph with variables or tables.
std::vector<bool> possible_outputs(const Model& model, const Nesting& nesting) {
  const Graph& graph = model.graph;
  const std::vector<bool> fed = descendants(graph, fed_placeholders(model));
  const std::vector<bool> training = training_nodes(model);
  const std::vector<bool> is_operation = operations_on_state(model, fed);
  std::vector<bool> possible(graph.id_limit());
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);

    const bool acts = output_count(node) == 0 || is_reference(output_dtype(node, 0));
    if (training[id] || node.is("Placeholder") || (acts && !is_operation[id])) continue;
    if (is_loose_end(graph, id, nesting) || only_shows_state(graph, id)) continue;
    possible[id] = graph.has_consumers(id) ? fed[id] && !nesting.in_loop_or_branch(id)
                                           : model.variables.empty() || !node.is("Const");
  }
  for (const std::string& name : model.boundary.initializers) {
    if (const auto id = graph.find(parse_tensor_name(name).node)) possible[*id] = false;
  }
  return possible;
}

}  // namespace

std::vector<NodeId> fed_placeholders(const Model& model) {
  std::vector<NodeId> ids = model.graph.nodes();
  std::erase_if(ids, [&](NodeId id) { return !model.graph.node(id).is("Placeholder"); });
  for (const Asset& asset : model.assets)
    std::erase(ids, model.graph.find(parse_tensor_name(asset.tensor).node).value_or(no_node));
  return ids;
}

std::vector<NodeId> inference_sinks(const Model& model) {
  const Graph& graph = model.graph;
  const Nesting nesting(graph);
  std::vector<NodeId> sinks = graph.nodes();
  if (std::ranges::none_of(sinks, [&](NodeId id) { return holds_state(graph.node(id)); })) {
    std::erase_if(sinks,
                  [&](NodeId id) { return graph.has_consumers(id) || is_loose_end(graph, id, nesting); });
    return sinks;
  }
  const std::vector<bool> possible = possible_outputs(model, nesting);
  std::erase_if(sinks, [&](NodeId id) { return !possible[id]; });
  std::vector<NodeId> producers;
  for (const NodeId id : sinks)
    for_each_predecessor(graph, id, [&](NodeId from) { producers.push_back(from); });
  const std::vector<bool> inner = ancestors(graph, producers);
  std::erase_if(sinks, [&](NodeId id) { return inner[id]; });
  return sinks;
}

}  // namespace graft
