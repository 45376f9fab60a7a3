#include "engine/rewrite/firing/control_inheritance.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "engine/base/vectors.h"
#include "engine/graph/numbering.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"
#include "engine/rewrite/firing/control_edges.h"
#include "engine/rewrite/firing/refusal.h"

namespace graft {
namespace {

/// What the inputs of a new node give it. One node may stand for thousands of targets, and have as many
/// inputs.
using GivenToNewNodes = std::unordered_map<NodeId, PrerequisiteSet>;

/// Keeps one target's replacement where the target was. Each step is taken for all targets before the next,
/// since they may share new nodes; such a node belongs to the first.
class PrerequisiteCarrier {
 public:
  PrerequisiteCarrier(Draft& draft, const Draft::Target& target, const NodeSet& leaving, NodeSet& taken,
                      GivenToNewNodes& given)
      : draft_(draft),
        graph_(draft.graph),
        prerequisites_(draft.workspace.prerequisites()),
        target_(target),
        leaving_(leaving),
        region_(draft, target, leaving),
        own_(new_nodes_behind(draft, target, taken)),
        given_(given) {}

  /// The first new nodes take over the control inputs, so that none of the replacement starts early.
  void gate() {
    check_loop_stays_closed();
    if (region_.inherited.empty()) return;
    const auto wait = [&](NodeId id) {
      for (const NodeId control : region_.inherited) graph_.add_control(control, id);
    };
    NodeSet results;
    for (const Port tensor : target_.tensors) {
      if (tensor.node == no_node || !draft_.is_new(tensor.node) || !results.add(tensor.node)) continue;
      if (!is_own(tensor.node)) wait(tensor.node);
    }
    for (const NodeId id : own_) {
      const bool is_operand =
          graph_.inputs(id).empty() && !results.contains(id) && graph_.node(id).is("Const");
      const bool is_first = std::ranges::none_of(graph_.inputs(id), [&](Port input) {
        return is_own(input.node) && !graph_.node(input.node).is("Const");
      });
      if (is_first && !is_operand) wait(id);
    }
  }

  /// A node without inputs would lie outside the loop, and one with an effect must not overtake another.
  void place() {
    for (const NodeId id : own_) {
      prerequisites_.update(id);
      const bool needs_frame = graph_.inputs(id).empty() && prerequisites_.loop_depth(target_.node) > 0;
      if (!needs_frame && draft_.workspace.effect(id) < Effect::read) continue;
      complete({id}, first_wanted());
    }
  }

  /// At the first output that is replaced.
  PrerequisiteSet first_wanted() const {
    const auto replaced =
        std::ranges::find_if(target_.tensors, [](Port port) { return port.node != no_node; });
    return wanted_at(static_cast<int>(replaced - target_.tensors.begin()));
  }

  bool has_effect() const {
    return std::ranges::any_of(own_, [&](NodeId id) { return draft_.workspace.effect(id) >= Effect::read; });
  }

  /// A read that serves two targets happens at one time, which must be right for both.
  void check_may_share_effect_of(const PrerequisiteCarrier& owner) const {
    const auto is_shared = [&](Port port) {
      return port.node != no_node && draft_.is_new(port.node) && !is_own(port.node);
    };
    const auto reads_shared = [&](NodeId id) { return std::ranges::any_of(graph_.inputs(id), is_shared); };
    if (std::ranges::none_of(target_.tensors, is_shared) && std::ranges::none_of(own_, reads_shared)) return;
    if (first_wanted() == owner.first_wanted()) return;
    refuse(Refusal::Reason::side_effect,
           "'{}' and '{}' would share a node that reads state, but run at different times",
           graph_.name(owner.target_.node), graph_.name(target_.node));
  }

  std::vector<NodeId> carry() {
    std::vector<NodeId> for_consumers;
    if (target_.tensors.empty()) pass_on(wanted_at(0), std::nullopt, for_consumers);
    for (int port = 0; port < std::ssize(target_.tensors); ++port) {
      const Port tensor = target_.tensors[port];
      if (tensor.node == no_node) continue;
      if (draft_.is_new(tensor.node)) {
        complete(tensor, wanted_at(port));
      } else if (tensor.index != port || !are_duplicates(graph_, target_.node, tensor.node)) {
        check_read_stays(tensor);
        check_not_fed(tensor);
        pass_on(wanted_at(port), tensor, for_consumers);
      }
      check_same_frame(tensor.node, target_.node);
    }
    for (const NodeId id : own_) {
      if (graph_.inputs(id).empty()) continue;
      for_each_predecessor(graph_, id,
                           [&](NodeId from) { check_same_frame(from, graph_.input(id, 0).node); });
    }
    sort_and_deduplicate(for_consumers);
    return for_consumers;
  }

  /// What a later target needed of a shared node must not hold this one up.
  void check_nothing_gained() {
    for (int port = 0; port < std::ssize(target_.tensors); ++port) {
      const Port tensor = target_.tensors[port];
      if (tensor.node == no_node || !draft_.is_new(tensor.node)) continue;
      const PrerequisiteSet gained = without(given_to_new(tensor), wanted_at(port));
      if (!gained.empty()) refuse_prerequisite(graph_, gained.front(), target_.node, true);
    }
  }

 private:
  bool is_own(NodeId id) const { return std::ranges::binary_search(own_, id); }

  /// TensorFlow knows a loop by its edges from Enter and NextIteration to Merge, and from LoopCond to Switch.
  void check_loop_stays_closed() const {
    const Flow flow = graph_.node(target_.node).op->flow;
    if (flow != Flow::enter && flow != Flow::next_iteration && flow != Flow::loop_condition) return;
    for (const Use use : graph_.uses(target_.node)) {
      if (graph_.node(use.node).op->flow != (flow == Flow::loop_condition ? Flow::switch_ : Flow::merge))
        continue;
      refuse(Refusal::Reason::control_flow, "'{}' is part of a loop, and must feed '{}' directly",
             graph_.name(target_.node), graph_.name(use.node));
    }
  }

  /// A control edge can put a tensor's reader into a branch, but not into another frame.
  void check_same_frame(NodeId a, NodeId b) const {
    if (prerequisites_.loop_depth(a) == prerequisites_.loop_depth(b)) return;
    refuse(Refusal::Reason::control_flow, "'{}' and '{}' lie in different loop frames", graph_.name(a),
           graph_.name(b));
  }

  /// Even `x * 1` does something to a reference variable: it takes a copy, which later writes leave alone.
  void check_read_stays(Port tensor) const {
    for (const NodeId id : draft_.match_of(target_.node).nodes) {
      if (!prerequisites_.is_ordered_read(id) || !graph_.contains(id)) continue;
      const Node& node = graph_.node(id);
      if (node.op->effect != Effect::none || node.op->has(Trait::aliases)) continue;
      if (std::ranges::count(graph_.inputs(id), tensor.node, &Port::node) == 0) continue;
      refuse(Refusal::Reason::side_effect,
             "'{}' reads a variable, which its consumers would read at another time", node.name);
    }
  }

  /// The pattern says what a matched node computes, which is untrue once it is fed.
  void check_not_fed(Port tensor) const {
    const Node& node = graph_.node(tensor.node);
    if (!draft_.is_matched(tensor.node) || !draft_.workspace.is_fed(tensor.node) || node.is("Placeholder"))
      return;
    refuse(Refusal::Reason::pinned, "'{}' is an input or is kept, so it may be fed any value", node.name);
  }

  /// Where a node of the firing stands for too many prerequisites to list, the two sides compare by those.
  PrerequisiteSet spelt_out(PrerequisiteSet set) const {
    std::vector<NodeId> expanded;
    PrerequisiteSet plain;
    while (!set.empty()) {
      const Prerequisite one = set.back();
      set.pop_back();
      const bool is_own = graph_.contains(one.node) && graph_.node(one.node).op->flow == Flow::none &&
                          (draft_.is_new(one.node) || draft_.is_matched(one.node));
      const bool stands_for_others = is_own && one.kind == Prerequisite::Kind::flow;
      const bool hides_others =
          is_own && one.kind == Prerequisite::Kind::effect && prerequisites_.runs_functions(one.node);
      if (!stands_for_others) plain.push_back(one);
      if (!(stands_for_others || hides_others) || std::ranges::count(expanded, one.node) > 0) continue;
      expanded.push_back(one.node);
      std::ranges::copy(prerequisites_.before(one.node), std::back_inserter(set));
      if (stands_for_others &&
          (prerequisites_.is_ordered_read(one.node) || draft_.workspace.effect(one.node) == Effect::write))
        plain.push_back({Prerequisite::Kind::effect, one.node});
    }
    return as_set(std::move(plain));
  }

  /// The effects of nodes that the rule removes or adds are its own business.
  PrerequisiteSet from_outside(PrerequisiteSet set) const {
    set = spelt_out(std::move(set));
    std::erase_if(set, [&](const Prerequisite& one) {
      return one.kind == Prerequisite::Kind::effect &&
             (draft_.is_new(one.node) || leaving_.contains(one.node));
    });
    return set;
  }

  PrerequisiteSet given_by(Port port, bool from_inputs) const {
    from_inputs = from_inputs && graph_.node(port.node).op->flow == Flow::none;
    return from_outside(from_inputs ? prerequisites_.before(port.node) : prerequisites_.of(port));
  }

  PrerequisiteSet wanted_at(int port) const {
    return given_by({target_.node, port}, leaving_.contains(target_.node));
  }

  PrerequisiteSet given_to_new(Port tensor) {
    if (graph_.node(tensor.node).op->flow != Flow::none) return given_by(tensor, true);
    const auto [known, is_first] = given_.try_emplace(tensor.node);
    return is_first ? known->second = given_by(tensor, true) : known->second;
  }

  void complete(Port tensor, const PrerequisiteSet& wanted) {
    if (!given_.contains(tensor.node)) prerequisites_.update(tensor.node);
    const std::vector<NodeId> controls = anchors(wanted, given_to_new(tensor));
    if (controls.empty()) return;
    for (const NodeId control : controls) graph_.add_control(control, tensor.node);
    prerequisites_.update(tensor.node);
    given_.erase(tensor.node);
    // A control input does not put a Merge into a branch.
    const PrerequisiteSet lost = without(wanted, given_to_new(tensor));
    if (!lost.empty()) refuse_prerequisite(graph_, lost.front(), target_.node, false);
  }

  void pass_on(const PrerequisiteSet& wanted, std::optional<Port> tensor, std::vector<NodeId>& controls) {
    PrerequisiteSet given = tensor ? given_by(*tensor, false) : PrerequisiteSet();
    for (const NodeId control : region_.inherited) {
      if (tensor && (control == tensor->node || graph_.has_control(control, tensor->node))) continue;
      controls.push_back(control);
      std::ranges::copy(prerequisites_.after(control), std::back_inserter(given));
    }
    const std::vector<NodeId> more = anchors(wanted, from_outside(std::move(given)));
    controls.insert(controls.end(), more.begin(), more.end());
  }

  /// Control inputs that make up the difference.
  std::vector<NodeId> anchors(const PrerequisiteSet& wanted, const PrerequisiteSet& given) {
    if (wanted == given) return {};
    const PrerequisiteSet gained = without(given, wanted);
    if (!gained.empty()) refuse_prerequisite(graph_, gained.front(), target_.node, true);
    const PrerequisiteSet lost = without(wanted, given);
    std::set<Prerequisite> missing(lost.begin(), lost.end());
    const auto helps = [&](const PrerequisiteSet& all_carried) {
      const PrerequisiteSet carried = from_outside(all_carried);
      const auto is_wanted = [&](const Prerequisite& one) {
        return std::binary_search(wanted.begin(), wanted.end(), one);
      };
      if (!std::ranges::all_of(carried, is_wanted)) return false;
      const size_t count = missing.size();
      for (const Prerequisite& one : carried) missing.erase(one);
      return missing.size() < count;
    };
    std::vector<NodeId> controls;
    for (const auto* candidates : {&region_.inherited, &region_.control_sources}) {
      std::ranges::copy_if(*candidates, std::back_inserter(controls),
                           [&](NodeId id) { return helps(prerequisites_.after(id)); });
    }
    for (const Port source : region_.sources) {
      if (helps(prerequisites_.of(source))) controls.push_back(anchor_on(source));
    }
    if (!missing.empty()) refuse_prerequisite(graph_, *missing.begin(), target_.node, false);
    return controls;
  }

  /// A control edge cannot name a port, so only an Identity can tie a node to one side of a Switch, or to
  /// one output of a function.
  NodeId anchor_on(Port source) {
    if (!prerequisites_.needs_anchor(source)) return source.node;
    const NodeId anchor =
        draft_.add(make_identity("", graph_.dtype(source)), std::span(&source, 1), "branch");
    prerequisites_.update(anchor);
    return anchor;
  }

  Draft& draft_;
  Graph& graph_;
  Prerequisites& prerequisites_;
  const Draft::Target& target_;
  const NodeSet& leaving_;
  Region region_;
  /// Sorted.
  std::vector<NodeId> own_;
  GivenToNewNodes& given_;
};

}  // namespace

std::vector<std::vector<NodeId>> carry_prerequisites(Draft& draft, const NodeSet& leaving) {
  NodeSet taken;
  GivenToNewNodes given;
  std::vector<PrerequisiteCarrier> carriers = mapped(draft.targets, [&](const Draft::Target& target) {
    return PrerequisiteCarrier(draft, target, leaving, taken, given);
  });
  // One owner stands for all those that want the same, which in a group they do.
  std::map<PrerequisiteSet, const PrerequisiteCarrier*> owners_of_effects;
  for (PrerequisiteCarrier& carrier : carriers) {
    for (const auto& [wanted, owner] : owners_of_effects) carrier.check_may_share_effect_of(*owner);
    if (carriers.size() > 1 && carrier.has_effect())
      owners_of_effects.emplace(carrier.first_wanted(), &carrier);
    carrier.gate();
  }
  for (PrerequisiteCarrier& carrier : carriers) carrier.place();
  std::vector<std::vector<NodeId>> for_consumers = mapped(carriers, &PrerequisiteCarrier::carry);
  if (carriers.size() == 1) return for_consumers;
  given.clear();
  for (const NodeId id : draft.new_nodes()) draft.workspace.prerequisites().update(id);
  for (PrerequisiteCarrier& carrier : carriers) carrier.check_nothing_gained();
  return for_consumers;
}

void carry_to_constant(Draft& draft, Port constant, Port replacement) {
  Prerequisites& prerequisites = draft.workspace.prerequisites();
  const Draft::Target target{constant.node, {replacement}};
  NodeSet seen;
  for (const NodeId id : new_nodes_behind(draft, target, seen)) {
    // Waiting for the old constant itself would keep it in the model.
    for (NodeId link = constant.node; draft.graph.inputs(id).empty();
         link = draft.graph.input(link, 0).node) {
      for (const NodeId control : entry_of(draft.graph, link).control_inputs)
        draft.graph.add_control(control, id);
      if (draft.graph.inputs(link).empty()) break;
    }
    prerequisites.update(id);
    draft.workspace.positions().place(id);
  }
  const PrerequisiteSet gained = without(prerequisites.of(replacement), prerequisites.of(constant));
  const PrerequisiteSet lost = without(prerequisites.of(constant), prerequisites.of(replacement));
  if (!gained.empty()) refuse_prerequisite(draft.graph, gained.front(), constant.node, true);
  if (!lost.empty()) refuse_prerequisite(draft.graph, lost.front(), constant.node, false);
}

}  // namespace graft
