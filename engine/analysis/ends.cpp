#include "engine/analysis/ends.h"

#include <algorithm>
#include <utility>

#include "engine/analysis/nesting.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

/// By the scopes that TensorFlow gives it; nothing else marks a gradient.
bool is_in_gradient_scope(const std::string& name) {
  if (name.find("gradient") == std::string::npos) return false;
  std::vector<std::string> scopes = split(name, '/');
  scopes.pop_back();
  return std::ranges::any_of(scopes, [](const std::string& scope) {
    return scope == "gradients" || scope.starts_with("gradients_") || scope == "gradient_tape";
  });
}

bool writes_variable(const Graph& graph, NodeId id) {
  const Op& op = *graph.node(id).op;
  if (op.origin != Op::Origin::builtin || op.effect != Effect::write || op.call != Op::Call::none ||
      graph.inputs(id).empty())
    return false;
  return graph.node(forwarded_source(graph, graph.input(id, 0)).node).op->has(Trait::variable);
}

/// The gradients and the updates made from them. None if nothing is updated: then the graph is there for its
/// gradients.
std::vector<NodeId> training_steps(const Graph& graph) {
  const auto optimizes = [&](NodeId id) { return graph.node(id).op->has(Trait::trains); };
  const std::vector<NodeId> steps =
      nodes_where(graph, [&](NodeId id) { return optimizes(id) || is_in_gradient_scope(graph.name(id)); });
  const std::vector<bool> follows = descendants(graph, steps);
  const auto updates = [&](NodeId id) {
    return optimizes(id) || (follows[id] && writes_variable(graph, id));
  };
  return std::ranges::any_of(graph.nodes(), updates) ? steps : std::vector<NodeId>();
}

/// By id: what saves, restores, trains or reports on the model, and all that follows from it.
std::vector<bool> training_nodes(const Model& model) {
  std::vector<NodeId> roots = saver_nodes(model);
  std::ranges::copy(training_steps(model.graph), std::back_inserter(roots));
  std::ranges::copy_if(model.graph.nodes(), std::back_inserter(roots),
                       [&](NodeId id) { return model.graph.node(id).op->has(Trait::bookkeeping); });
  return descendants(model.graph, roots);
}

/// The variable or table itself, or the read that TensorFlow puts beside each.
bool only_shows_state(const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  if (holds_state(*node.op)) return true;
  const bool reads = node.is("Identity") || node.op->has(Trait::exports);
  return reads && graph.control_inputs(id).empty() && holds_state(*graph.node(graph.input(id, 0).node).op);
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
    const bool may_initialize =
        node.op->has(Trait::overwrites) || !called_functions(node, model.functions).empty();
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
  for (const NodeId id : find_nodes_of(graph, model.boundary.initializers)) possible[id] = false;
  return possible;
}

/// The predictions of a graph for training are read by its loss: they are the tensors that it is reduced
/// from.
void add_sources_of_losses(const Model& model, ShapeInference& shapes, std::vector<NodeId>& outputs) {
  const Graph& graph = model.graph;
  const std::vector<bool> possible = possible_outputs(model, Nesting(graph));
  std::vector<bool> seen(graph.id_limit());
  std::vector<NodeId> pending = std::exchange(outputs, {});
  for (const NodeId id : pending) seen[id] = true;
  const size_t sinks = pending.size();
  for (size_t next = 0; next < pending.size(); ++next) {
    const NodeId id = pending[next];
    const bool is_scalar = shapes.shape({id, 0}).rank() == 0;
    if (next < sinks || (!is_scalar && possible[id])) outputs.push_back(id);
    for (const Port input : is_scalar ? graph.inputs(id) : std::span<const InputEdge>()) {
      if (!seen[input.node]) pending.push_back(input.node);
      seen[input.node] = true;
    }
  }
  std::ranges::sort(outputs);
}

}  // namespace

std::vector<NodeId> saver_nodes(const Model& model) {
  const Saver saver = model.saver.value_or(Saver());
  std::vector<NodeId> ids =
      find_nodes_of(model.graph, {saver.filename_tensor, saver.save_tensor, saver.restore_op});
  std::ranges::copy_if(model.graph.nodes(), std::back_inserter(ids),
                       [&](NodeId id) { return model.graph.node(id).op->has(Trait::checkpoint); });
  return ids;
}

std::vector<NodeId> fed_placeholders(const Model& model) {
  std::vector<NodeId> ids =
      nodes_where(model.graph, [&](NodeId id) { return model.graph.node(id).is("Placeholder"); });
  for (const NodeId id : find_nodes_of(model.graph, mapped(model.assets, &Asset::tensor)))
    std::erase(ids, id);
  return ids;
}

std::vector<NodeId> inference_sinks(const Model& model) {
  const Graph& graph = model.graph;
  const Nesting nesting(graph);
  if (std::ranges::none_of(graph.nodes(), [&](NodeId id) { return holds_state(*graph.node(id).op); })) {
    return nodes_where(
        graph, [&](NodeId id) { return !graph.has_consumers(id) && !is_loose_end(graph, id, nesting); });
  }
  const std::vector<bool> possible = possible_outputs(model, nesting);
  std::vector<NodeId> sinks = nodes_where(graph, [&](NodeId id) { return possible[id]; });
  std::vector<NodeId> producers;
  for (const NodeId id : sinks)
    for_each_predecessor(graph, id, [&](NodeId from) { producers.push_back(from); });
  const std::vector<bool> inner = ancestors(graph, producers);
  std::erase_if(sinks, [&](NodeId id) { return inner[id]; });
  return sinks;
}

LikelyEnds likely_ends(const Model& model, ShapeInference& shapes) {
  const Graph& graph = model.graph;
  LikelyEnds ends{graph.nodes(), inference_sinks(model)};
  const std::vector<bool> saves = ancestors(graph, saver_nodes(model));
  const std::vector<NodeId> steps = training_steps(graph);
  const std::vector<bool> trains = descendants(graph, steps);
  std::erase_if(ends.inputs, [&](NodeId id) {
    return !graph.node(id).op->has(Trait::placeholder) || saves[id] || trains[id];
  });
  std::erase_if(ends.outputs, [&](NodeId id) {
    const Node& node = graph.node(id);
    return graph.inputs(id).empty() || node.op->has(Trait::placeholder) || output_count(node) == 0;
  });
  if (!steps.empty()) add_sources_of_losses(model, shapes, ends.outputs);
  return ends;
}

}  // namespace graft
