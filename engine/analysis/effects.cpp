#include "engine/analysis/effects.h"

#include <algorithm>

#include "engine/analysis/buffers.h"
#include "engine/base/vectors.h"
#include "engine/graph/calls.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {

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
  return reads_reference || reads_changing_buffer(graph, id) ? Effect::read : effect;
}

const std::vector<bool>& Effects::references_in(const Graph& graph) {
  const auto [entry, is_new] = references_.try_emplace(&graph);
  if (is_new) entry->second = reference_aliases(graph);
  return entry->second;
}

const std::vector<bool>& Effects::overwritten_in(const Graph& graph) {
  static const std::vector<bool> none;
  if (!overwritten_) find_overwritten();
  const auto found = overwritten_->find(&graph);
  return found == overwritten_->end() ? none : found->second;
}

void Effects::find_overwritten() {
  overwritten_.emplace();
  for (const auto& [holder, writers] : model_ != nullptr ? find_overwriters(*model_) : Overwriters())
    (*overwritten_)[holder] = mapped(writers, [](const auto& writer) { return writer != nullptr; });
}

void Effects::forget_overwritten() {
  if (overwritten_ && !overwritten_->empty()) overwritten_.reset();
}

bool Effects::is_overwritten(const Graph& graph, NodeId id) {
  const std::vector<bool>& overwritten = overwritten_in(graph);
  return id < overwritten.size() && overwritten[id];
}

bool Effects::reads_changing_buffer(const Graph& graph, NodeId id) {
  const auto reads_one_of = [&](const std::vector<bool>& marks) {
    return !marks.empty() && std::ranges::any_of(graph.inputs(id), [&](Port input) {
      // A node that came later is taken for an alias if it may be one, which errs on the safe side.
      return input.node < marks.size() ? marks[input.node] : may_share_buffer(graph.node(input.node));
    });
  };
  return reads_one_of(references_in(graph)) || reads_one_of(overwritten_in(graph));
}

std::vector<bool> Effects::before_writes(const Graph& graph) {
  return ancestors(graph, nodes_where(graph, [&](NodeId id) {
                     const Node& node = graph.node(id);
                     return of(graph, id) == Effect::write || node.is(control_sink_op) || node.is("_Retval");
                   }));
}

void Effects::note_arguments_after_effects(const Graph& caller) {
  const std::vector<bool> precedes_write = before_writes(caller);
  const std::vector<NodeId> roots = nodes_where(caller, [&](NodeId id) {
    return (precedes_write[id] && of(caller, id) >= Effect::read) ||
           arguments_after_effects_->contains({&caller, id});
  });
  if (roots.empty()) return;
  const std::vector<bool> follows = descendants(caller, roots);
  const auto is_after = [&](Port input) { return follows[input.node]; };
  for (const NodeId id : caller.nodes()) {
    const Node& node = caller.node(id);
    if (!follows[id] || call_kind(node, library_) == Op::Call::none) continue;
    // A loop's variables may carry the order of its own effects to the next iteration, and may change places.
    const bool all = node.op->call == Op::Call::while_ && (std::ranges::binary_search(roots, id) ||
                                                           std::ranges::any_of(caller.inputs(id), is_after));
    for (const Binding& binding : bindings_of(caller, id, library_)) {
      const Function& callee = *binding.function;
      for (size_t i = 0; i < callee.arguments.size(); ++i) {
        if (all || is_after(caller.input(id, first_argument(node) + i)))
          arguments_after_effects_->emplace(&callee.body, callee.arguments[i]);
      }
    }
  }
}

bool Effects::follows_effect(const Graph& graph, NodeId id) {
  if (model_ == nullptr || !graph.node(id).is("_Arg")) return false;
  if (!arguments_after_effects_) {
    arguments_after_effects_.emplace();
    note_arguments_after_effects(model_->graph);
    for (const std::string& name : callers_first(model_->graph, library_))
      note_arguments_after_effects(library_.at(name).body);
  }
  return arguments_after_effects_->contains({&graph, id});
}

void Effects::forget() {
  of_functions_.clear();
  arguments_after_effects_.reset();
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
  return op.flow == Flow::none && !op.outputs.empty() && of(graph, id) == Effect::none &&
         !is_overwritten(graph, id);
}

}  // namespace graft
