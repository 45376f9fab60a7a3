#include "engine/rewrite/guarantees.h"

#include <algorithm>

#include "engine/rewrite/control_edges.h"
#include "engine/rewrite/references.h"
#include "engine/rewrite/refusal.h"

namespace graft {
namespace {

bool are_known_to_differ(DType a, DType b) { return a != DType::invalid && b != DType::invalid && a != b; }

void check_dtype(Draft& draft, Port old, DType before, DType after) {
  if (is_reference(after) && !is_reference(before)) {
    refuse(Refusal::Reason::side_effect,
           "'{}' reads a variable, which its consumers would read at another time", draft.graph.name(old));
  }
  if (!are_known_to_differ(before, after)) return;
  if (!draft.changes_meaning() && without_reference(before) != after) {
    refuse(Refusal::Reason::dtype, "'{}' is {}, but its replacement is {}", draft.graph.name(old),
           to_string(before), to_string(after));
  }
  draft.is_reshaped = true;
}

void check_shape(Draft& draft, Port old, const Shape& before, const Shape& after) {
  const bool fits = draft.match.may_broadcast ? after.has_rank() && after.merge(before) == after
                                              : before.is_compatible_with(after);
  if (!fits && !draft.changes_meaning()) {
    refuse(Refusal::Reason::shape, "'{}' has shape {}, but its replacement {} {}", draft.graph.name(old),
           to_string(before), before.is_compatible_with(after) ? "is only known to have" : "has",
           to_string(after));
  }
  // What was known of the old shape may be untrue of the new one.
  if (draft.changes_meaning() && after.merge(before) != after) draft.is_reshaped = true;
}

bool is_same_value(const Graph& graph, Port old, Port tensor) {
  if (graph.node(old.node).op->forwards_inputs && graph.input(old.node, old.index) == tensor) return true;
  return tensor.index == old.index && are_twins(graph, old.node, tensor.node);
}

void check_input_type(const Graph& graph, Use use) {
  const DType wanted = input_dtype(graph.node(use.node), static_cast<int>(use.slot));
  const DType given = graph.dtype(graph.source(use));
  if (!are_known_to_differ(wanted, is_reference(wanted) ? given : without_reference(given))) return;
  refuse(Refusal::Reason::dtype, "'{}' takes {}, but '{}' would be {}", graph.name(use.node),
         to_string(wanted), graph.name(graph.source(use)), to_string(given));
}

/// Keeps one target's replacement where the target was.
class PrerequisiteCarrier {
 public:
  PrerequisiteCarrier(Draft& draft, const Draft::Target& target, std::span<const NodeId> leaving)
      : draft_(draft),
        graph_(draft.graph),
        prerequisites_(draft.workspace.prerequisites()),
        target_(target),
        leaving_(leaving),
        region_(draft, target, leaving) {}

  std::vector<NodeId> carry() {
    for (const NodeId id : new_nodes_behind(draft_, target_)) gate(id);
    std::vector<NodeId> for_consumers;
    if (target_.tensors.empty()) pass_on(wanted_at(0), std::nullopt, for_consumers);
    for (int port = 0; port < std::ssize(target_.tensors); ++port) {
      const Port tensor = target_.tensors[port];
      if (tensor.node == no_node) continue;
      if (draft_.is_new(tensor.node)) {
        complete(tensor, wanted_at(port));
      } else if (!are_twins(graph_, target_.node, tensor.node)) {
        pass_on(wanted_at(port), tensor, for_consumers);
      }
    }
    std::ranges::sort(for_consumers);
    for_consumers.erase(std::unique(for_consumers.begin(), for_consumers.end()), for_consumers.end());
    return for_consumers;
  }

 private:
  /// The effects of nodes that the rule removes or adds are its own business.
  PrerequisiteSet from_outside(PrerequisiteSet set) const {
    std::erase_if(set, [&](const Prerequisite& one) {
      return one.kind == Prerequisite::Kind::effect &&
             (draft_.is_new(one.node) || std::ranges::count(leaving_, one.node) > 0);
    });
    return set;
  }

  PrerequisiteSet given_by(Port port, bool from_inputs) const {
    from_inputs = from_inputs && graph_.node(port.node).op->flow == Flow::none;
    return from_outside(from_inputs ? prerequisites_.before(port.node) : prerequisites_.of(port));
  }

  PrerequisiteSet wanted_at(int port) const {
    return given_by({target_.node, port}, std::ranges::count(leaving_, target_.node) > 0);
  }

  /// The first new nodes take over the control inputs, so that none of the replacement starts early.
  void gate(NodeId id) {
    const bool is_result = std::ranges::count(target_.tensors, id, &Port::node) > 0;
    const bool is_operand = graph_.inputs(id).empty() && !is_result && graph_.node(id).is("Const");
    const bool is_first = std::ranges::none_of(graph_.inputs(id), [&](Port input) {
      return draft_.is_new(input.node) && !graph_.node(input.node).is("Const");
    });
    if (is_first && !is_operand) {
      for (const NodeId control : region_.inherited) graph_.add_control(control, id);
    }
    prerequisites_.update(id);
    // A node without inputs would lie outside the loop, and one with an effect must not overtake another.
    const bool needs_frame = graph_.inputs(id).empty() && prerequisites_.is_in_loop(target_.node);
    if (needs_frame || draft_.workspace.effect(id) >= Effect::read) complete({id}, wanted_at(0));
  }

  void complete(Port tensor, const PrerequisiteSet& wanted) {
    prerequisites_.update(tensor.node);
    const std::vector<NodeId> controls = anchors(wanted, given_by(tensor, true));
    if (controls.empty()) return;
    for (const NodeId control : controls) graph_.add_control(control, tensor.node);
    prerequisites_.update(tensor.node);
    // A control input does not put a Merge into a branch.
    const PrerequisiteSet lost = without(wanted, given_by(tensor, true));
    if (!lost.empty()) refuse_prerequisite(graph_, lost.front(), target_.node, false);
  }

  void pass_on(const PrerequisiteSet& wanted, std::optional<Port> tensor, std::vector<NodeId>& controls) {
    PrerequisiteSet given = tensor ? given_by(*tensor, false) : PrerequisiteSet();
    for (const NodeId control : region_.inherited) {
      if (tensor && (control == tensor->node || graph_.has_control(control, tensor->node))) continue;
      controls.push_back(control);
      given = united(given, from_outside(prerequisites_.after(control)));
    }
    const std::vector<NodeId> more = anchors(wanted, given);
    controls.insert(controls.end(), more.begin(), more.end());
  }

  /// Control inputs that make up the difference.
  std::vector<NodeId> anchors(const PrerequisiteSet& wanted, const PrerequisiteSet& given) {
    if (wanted == given) return {};
    const PrerequisiteSet gained = without(given, wanted);
    if (!gained.empty()) refuse_prerequisite(graph_, gained.front(), target_.node, true);
    PrerequisiteSet missing = without(wanted, given);
    const auto helps = [&](const PrerequisiteSet& carried) {
      PrerequisiteSet rest = without(missing, carried);
      if (rest.size() == missing.size() || !without(from_outside(carried), wanted).empty()) return false;
      missing = std::move(rest);
      return true;
    };
    std::vector<NodeId> controls;
    for (const auto* candidates : {&region_.inherited, &region_.control_sources}) {
      std::ranges::copy_if(*candidates, std::back_inserter(controls),
                           [&](NodeId id) { return helps(prerequisites_.after(id)); });
    }
    for (const Port source : region_.sources) {
      if (helps(prerequisites_.of(source))) controls.push_back(anchor_on(source));
    }
    if (!missing.empty()) refuse_prerequisite(graph_, missing.front(), target_.node, false);
    return controls;
  }

  /// A control edge cannot name a port, so only an Identity can tie a node to one side of a Switch.
  NodeId anchor_on(Port source) {
    if (graph_.node(source.node).op->flow != Flow::switch_) return source.node;
    const NodeId anchor =
        draft_.add(make_identity("", graph_.dtype(source)), std::span(&source, 1), "branch");
    prerequisites_.update(anchor);
    return anchor;
  }

  Draft& draft_;
  Graph& graph_;
  Prerequisites& prerequisites_;
  const Draft::Target& target_;
  std::span<const NodeId> leaving_;
  Region region_;
};

}  // namespace

void check_types(Draft& draft, const Draft::Target& target) {
  const Graph& graph = draft.graph;
  if (output_count(graph.node(target.node)) == 0) return;
  for (int port = 0; port < std::ssize(target.tensors); ++port) {
    const Port old{target.node, port};
    const Port tensor = target.tensors[port];
    if (tensor.node == no_node) continue;
    if (output_count(graph.node(tensor.node)) == 0) {
      refuse(Refusal::Reason::invalid_node, "{} has no output", graph.node(tensor.node).op->name);
    }
    check_dtype(draft, old, graph.dtype(old), graph.dtype(tensor));
    if (is_same_value(graph, old, tensor)) continue;
    const Shape before = draft.workspace.shapes().shape(old);
    check_shape(draft, old, before, draft.workspace.shapes().shape(tensor));
  }
}

void check_edited_nodes(Draft& draft) {
  const Graph& graph = draft.graph;
  for (const auto& [id, shapes] : draft.edited) draft.workspace.forget_shape(id);
  for (const auto& [id, shapes] : draft.edited) {
    if (!graph.contains(id)) continue;
    const Node& former = *std::ranges::find(draft.remembered, id, &Excerpt::Entry::id)->node;
    const Node& node = graph.node(id);
    if (input_count(node) != input_count(former) || output_count(node) != output_count(former)) {
      refuse(Refusal::Reason::invalid_node, "'{}' would have another number of inputs or outputs", node.name);
    }
    for (uint32_t slot = 0; slot < graph.inputs(id).size(); ++slot) check_input_type(graph, {id, slot});
    for (int port = 0; port < std::ssize(shapes); ++port) {
      check_dtype(draft, {id, port}, output_dtype(former, port), output_dtype(node, port));
      check_shape(draft, {id, port}, shapes[port], draft.workspace.shapes().shape({id, port}));
    }
  }
}

void check_consumer_types(const Graph& graph, NodeId id) {
  for (const Use use : graph.uses(id)) check_input_type(graph, use);
}

std::vector<NodeId> carry_prerequisites(Draft& draft, const Draft::Target& target,
                                        std::span<const NodeId> leaving) {
  return PrerequisiteCarrier(draft, target, leaving).carry();
}

void carry_to_constant(Draft& draft, Port constant, Port replacement) {
  Prerequisites& prerequisites = draft.workspace.prerequisites();
  const Draft::Target target{constant.node, {replacement}};
  for (const NodeId id : new_nodes_behind(draft, target)) {
    if (draft.graph.inputs(id).empty() && !prerequisites.after(constant.node).empty()) {
      draft.graph.add_control(constant.node, id);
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
