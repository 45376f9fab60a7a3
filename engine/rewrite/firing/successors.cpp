#include "engine/rewrite/firing/successors.h"

#include <algorithm>
#include <unordered_map>

namespace graft {
namespace {

using StandIns = std::unordered_map<NodeId, Port>;

/// `Port{}` if none is left.
Port first_replacement(const Draft& draft, const Draft::Target& target) {
  const auto tensor =
      std::ranges::find_if(target.tensors, [&](Port port) { return draft.graph.contains(port.node); });
  return tensor == target.tensors.end() ? Port{} : *tensor;
}

/// What an edited node now reads stands for what it read before, as scaled weights do for the old ones.
void add_edited_inputs(const Draft& draft, StandIns& stand_ins) {
  for (const auto& [id, shapes] : draft.edited) {
    if (!draft.graph.contains(id)) continue;
    const std::vector<Port>& former = draft.remembered.find(id)->inputs;
    if (former.size() != draft.graph.inputs(id).size()) continue;
    for (size_t slot = 0; slot < former.size(); ++slot)
      stand_ins.emplace(former[slot].node, draft.graph.input(id, slot));
  }
}

/// The last result that a rule computes anew stands for all the ops of its match. It does not stand for their
/// operands, and a tensor that the rule only forwards does none of their work.
void add_fused_ops(const Draft& draft, const Changes& changes, StandIns& stand_ins) {
  std::unordered_map<const Match*, Port> results;
  for (const Draft::Target& target : draft.targets) {
    const Port tensor = first_replacement(draft, target);
    // A new node may have moved into a target's place.
    const bool is_new = draft.is_new(tensor.node) || draft.targets.contains(tensor.node);
    if (tensor.node != no_node && (is_new || draft.edited.contains(tensor.node)))
      results[&draft.match_of(target.node)] = tensor;
  }
  for (const auto& [id, node] : changes.removed) {
    if (draft.is_matched(id) && constant_of(*node) == nullptr && results.contains(&draft.match_of(id)))
      stand_ins.emplace(id, results.at(&draft.match_of(id)));
  }
}

/// The first reason that applies to a node counts.
StandIns find_stand_ins(const Draft& draft, const Changes& changes) {
  StandIns stand_ins;
  for (const Draft::Target& target : draft.targets)
    stand_ins.emplace(target.node, first_replacement(draft, target));
  add_edited_inputs(draft, stand_ins);
  add_fused_ops(draft, changes, stand_ins);
  return stand_ins;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> name_successors(const Draft& draft, const Changes& changes) {
  const StandIns stand_ins = find_stand_ins(draft, changes);
  std::vector<std::pair<std::string, std::string>> successors;
  const auto add = [&](const std::string& name, Port tensor) {
    if (draft.graph.contains(tensor.node) && draft.graph.name(tensor) != name)
      successors.emplace_back(name, draft.graph.name(tensor));
  };
  for (const auto& [id, node] : changes.removed) {
    if (stand_ins.contains(id)) add(node->name, stand_ins.at(id));
    const Draft::Target* target = draft.targets.find(id);
    for (int port = 1; target != nullptr && port < std::ssize(target->tensors); ++port)
      add(to_string(TensorName{node->name, port}), target->tensors[port]);
  }
  return successors;
}

}  // namespace graft
