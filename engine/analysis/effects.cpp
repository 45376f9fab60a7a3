#include "engine/analysis/effects.h"

#include <algorithm>

#include "engine/ops/traits.h"

namespace graft {

Effect Effects::of(const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  Effect effect = node.op->effect;
  if (effect == Effect::write && (only_calls_functions(*node.op) || library_.contains(node.op->name))) {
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
  return reads_reference ? Effect::read : effect;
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
