#include "engine/analysis/effects.h"

#include <algorithm>

#include "engine/graph/calls.h"
#include "engine/graph/searches.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

/// TensorFlow writes reference variables in place, so the output of such a node sees later writes too.
bool shares_input_memory(const Node& node) {
  return node.op->flow != Flow::none || node.op->has(Trait::aliases);
}

}  // namespace

Effect Effects::of(const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  Effect effect = node.op->effect;
  if (call_kind(node, library_) != Op::Call::none) {
    effect = Effect::none;
    for (const std::string& name : called_functions(node, library_))
      effect = std::max(effect, of_function(name));
  }
  if (effect >= Effect::read) return effect;
  // Any op that takes a reference variable's output reads the variable at the moment it runs.
  const bool reads_reference = std::ranges::any_of(graph.inputs(id), [&](Port input) {
    const Node& producer = graph.node(input.node);
    return std::ranges::any_of(producer.op->outputs, &ArgDef::is_reference) &&
           is_reference(output_dtype(producer, input.index));
  });
  return reads_reference || reads_alias(graph, id) ? Effect::read : effect;
}

const std::vector<bool>& Effects::aliases_in(const Graph& graph) {
  const auto [entry, is_new] = aliases_.try_emplace(&graph);
  std::vector<bool>& aliases = entry->second;
  if (!is_new) return aliases;
  const auto writes_reference = [&](NodeId id) {
    const Op& op = *graph.node(id).op;
    return op.effect == Effect::write && std::ranges::any_of(op.inputs, &ArgDef::is_reference);
  };
  if (std::ranges::none_of(graph.nodes(), writes_reference)) return aliases;
  const std::vector<NodeId> roots = nodes_where(graph, [&](NodeId id) {
    return std::ranges::any_of(graph.node(id).op->outputs, &ArgDef::is_reference);
  });
  return aliases =
             data_descendants(graph, roots, [&](NodeId id) { return shares_input_memory(graph.node(id)); });
}

bool Effects::reads_alias(const Graph& graph, NodeId id) {
  const std::vector<bool>& aliases = aliases_in(graph);
  return !aliases.empty() && std::ranges::any_of(graph.inputs(id), [&](Port input) {
    // A forwarder that came later is taken for an alias, which errs on the safe side.
    return input.node < aliases.size() ? aliases[input.node] : shares_input_memory(graph.node(input.node));
  });
}

Effect Effects::of_function(const std::string& name) {
  // A function that is missing, or that calls itself, stays at the worst case.
  const auto [known, is_new] = of_functions_.try_emplace(name, Effect::write);
  const auto function = library_.find(name);
  if (!is_new || function == library_.end()) return known->second;
  Effect effect = Effect::none;
  for (const NodeId id : function->second.body.nodes()) {
    if (!function->second.is_interface(id)) effect = std::max(effect, of(function->second.body, id));
  }
  return known->second = effect;
}

bool Effects::is_pure(const Graph& graph, NodeId id) {
  const Op& op = *graph.node(id).op;
  return op.flow == Flow::none && !op.outputs.empty() && of(graph, id) == Effect::none;
}

}  // namespace graft
