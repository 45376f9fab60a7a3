#include "engine/analysis/ends.h"

#include <algorithm>
#include <set>

#include "engine/analysis/nesting.h"
#include "engine/analysis/predictions.h"
#include "engine/analysis/value_flow.h"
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

/// By id: the lists in which a While saves what its gradient needs. They bear a gradient's name, but the
/// loop itself reads them.
std::vector<bool> loop_accumulators(const Graph& graph) {
  std::vector<bool> accumulates(graph.id_limit());
  for (const NodeId id : graph.nodes()) {
    if (!graph.node(id).is("EmptyTensorList")) continue;
    accumulates[id] = true;
    for (const Port input : graph.inputs(id)) accumulates[input.node] = true;
  }
  return accumulates;
}

/// The gradients and the updates made from them. None if nothing is updated: then the graph is there for its
/// gradients.
std::vector<NodeId> training_steps(const Graph& graph) {
  const auto optimizes = [&](NodeId id) { return graph.node(id).op->has(Trait::trains); };
  const std::vector<bool> accumulates = loop_accumulators(graph);
  const std::vector<NodeId> steps = nodes_where(graph, [&](NodeId id) {
    return optimizes(id) || (is_in_gradient_scope(graph.name(id)) && !accumulates[id]);
  });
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

/// The gradients of a graph for training, or the losses of one that only evaluates.
std::vector<NodeId> objectives_of(const Model& model) {
  const Graph& graph = model.graph;
  std::vector<NodeId> objectives = training_steps(graph);
  if (!objectives.empty() || model.variables.empty()) return objectives;
  const auto losses = model.collections.find("losses");
  if (losses != model.collections.end()) objectives = find_nodes_of(graph, losses->second.nodes);
  std::ranges::copy_if(graph.nodes(), std::back_inserter(objectives),
                       [&](NodeId id) { return is_loss_op(*graph.node(id).op); });
  return objectives;
}

/// By id: what may have another value on another run, not counting its shape or the length of a loop.
std::vector<bool> varying_nodes(const Graph& graph) {
  const auto is_source = [&](NodeId id) {
    const Node& node = graph.node(id);
    if (node.op->flow == Flow::merge) {
      return std::ranges::none_of(graph.inputs(id),
                                  [&](Port input) { return is_back_edge(graph, input.node, id); });
    }
    return brings_data(node) || holds_state(*node.op) || node.op->has(Trait::random) ||
           node.op->origin != Op::Origin::builtin;
  };
  return value_descendants(graph, nodes_where(graph, is_source));
}

/// A loop of either kind leaves a node for each of its variables, whether or not that is wanted.
bool is_loop_result(const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  return node.op->flow == Flow::exit ||
         (node.is("Identity") && graph.node(graph.input(id, 0).node).op->name.ends_with("While"));
}

/// TensorFlow's Python builds more than it uses. Where all sinks look like that, they are what there is.
std::vector<NodeId> without_leftovers(const Graph& graph, std::vector<NodeId> sinks) {
  if (sinks.size() < 2) return sinks;
  const std::vector<bool> varies = varying_nodes(graph);
  std::set<std::string_view> loops_in_use;
  for (const NodeId id : graph.nodes()) {
    if (graph.has_consumers(id) && is_loop_result(graph, id)) loops_in_use.insert(scope_of(graph.name(id)));
  }
  std::vector<NodeId> wanted = sinks;
  std::erase_if(wanted, [&](NodeId id) {
    const Node& node = graph.node(id);
    if (node.is("IteratorToStringHandle") || node.op->name.ends_with("Dataset")) return true;
    if (gives_opaque_value(graph, id) && !scope_of(node.name).empty()) return true;
    if (!is_library_internal(node) || output_count(node) == 0) return false;
    if (is_loop_result(graph, id) && loops_in_use.contains(scope_of(node.name))) return true;
    return !varies[id] && node.op->effect != Effect::write;
  });
  const bool some_varies =
      std::ranges::any_of(wanted, [&](NodeId id) { return varies[id] && !graph.inputs(id).empty(); });
  return some_varies ? wanted : sinks;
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

std::vector<NodeId> forward_sinks(const Model& model) {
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

std::vector<NodeId> inference_sinks(const Model& model) {
  return training_steps(model.graph).empty() ? forward_sinks(model) : likely_outputs(model);
}

std::vector<NodeId> likely_outputs(const Model& model) {
  const std::vector<NodeId> objectives = objectives_of(model);
  std::vector<NodeId> outputs;
  if (!objectives.empty()) outputs = find_predictions(model, training_nodes(model), objectives);
  return outputs.empty() ? without_leftovers(model.graph, forward_sinks(model)) : outputs;
}

LikelyEnds likely_ends(const Model& model) {
  const Graph& graph = model.graph;
  LikelyEnds ends{graph.nodes(), likely_outputs(model)};
  std::erase_if(ends.outputs, [&](NodeId id) {
    const Node& node = graph.node(id);
    return graph.inputs(id).empty() || node.op->has(Trait::placeholder) || output_count(node) == 0;
  });
  const std::vector<bool> saves = ancestors(graph, saver_nodes(model));
  const std::vector<bool> needed = ancestors(graph, ends.outputs);
  const bool trains = !objectives_of(model).empty() && !ends.outputs.empty();
  std::erase_if(ends.inputs, [&](NodeId id) {
    const Node& node = graph.node(id);
    if (!brings_data(node)) return true;
    return !needed[id] && (saves[id] || trains || !node.op->has(Trait::placeholder));
  });
  return ends;
}

}  // namespace graft
