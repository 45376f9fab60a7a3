#include "engine/rewrite/firing/control_edges.h"

#include <algorithm>

#include "engine/graph/clusters.h"
#include "engine/graph/traversal.h"
#include "engine/rewrite/firing/annotations.h"
#include "engine/rewrite/firing/refusal.h"

namespace graft {
namespace {

/// Refuses unless `consumer` keeps all of `carried` without the control inputs in `dropped`.
void check_still_carried(Draft& draft, const PrerequisiteSet& carried, NodeId consumer,
                         std::span<const NodeId> dropped) {
  if (carried.empty()) return;
  // A Merge waits for its control inputs but for just one data input, so no other edge can stand in.
  const bool is_merge = draft.graph.node(consumer).op->flow == Flow::merge;
  const PrerequisiteSet lost =
      is_merge ? carried : without(carried, draft.workspace.prerequisites().assured(consumer, dropped));
  if (!lost.empty()) refuse_prerequisite(draft.graph, lost.front(), consumer, false);
}

}  // namespace

std::vector<NodeId> needless_controls(Workspace& workspace, NodeId id) {
  const Graph& graph = workspace.graph();
  std::vector<NodeId> controls(graph.control_inputs(id).begin(), graph.control_inputs(id).end());
  if (controls.empty()) return controls;
  const Prerequisites& prerequisites = workspace.prerequisites();
  std::ranges::sort(controls);
  std::vector<NodeId> carrying = controls;
  std::erase_if(carrying, [&](NodeId control) { return prerequisites.after(control).empty(); });
  if (carrying.empty()) return controls;

  const bool is_merge = graph.node(id).op->flow == Flow::merge;
  PrerequisiteSet held = prerequisites.assured(id, controls);
  // Those that carry most come first, since they make others needless.
  std::ranges::stable_sort(carrying, std::greater(),
                           [&](NodeId control) { return prerequisites.after(control).size(); });
  std::vector<NodeId> needed;
  for (const NodeId control : carrying) {
    const PrerequisiteSet& carried = prerequisites.after(control);
    const auto is_held = [&](const Prerequisite& one) {
      return std::binary_search(held.begin(), held.end(), one);
    };
    if (!is_merge && std::ranges::all_of(carried, is_held)) continue;
    needed.push_back(control);
    for (const Prerequisite& one : carried) {
      if (!is_held(one)) held.insert(std::lower_bound(held.begin(), held.end(), one), one);
    }
  }
  std::ranges::sort(needed);
  std::erase_if(controls, [&](NodeId control) { return std::ranges::binary_search(needed, control); });
  return controls;
}

void drop_controls(Draft& draft, NodeId id, std::vector<NodeId> controls) {
  std::erase_if(controls, [&](NodeId control) { return !draft.graph.has_control(control, id); });
  std::ranges::sort(controls);
  PrerequisiteSet carried;
  for (const NodeId control : controls) {
    const PrerequisiteSet& more = draft.workspace.prerequisites().after(control);
    carried.insert(carried.end(), more.begin(), more.end());
  }
  check_still_carried(draft, as_set(std::move(carried)), id, controls);
  draft.remember(id);
  for (const NodeId control : controls) {
    draft.graph.remove_control(control, id);
    draft.released.push_back(control);
  }
}

void drop_node(Draft& draft, NodeId id) {
  const Graph& graph = draft.graph;
  check_unpinned(draft, id);
  check_removable(draft, id);
  if (!graph.uses(id).empty()) {
    refuse(Refusal::Reason::in_use, "'{}' reads '{}'", graph.name(graph.uses(id).front().node),
           graph.name(id));
  }
  const Prerequisites& prerequisites = draft.workspace.prerequisites();
  const PrerequisiteSet carried =
      graph.node(id).op->flow == Flow::none ? prerequisites.before(id) : prerequisites.after(id);
  for (const NodeId consumer : graph.control_consumers(id))
    check_still_carried(draft, carried, consumer, std::span(&id, 1));
  draft.remember(id);
  remove_node(draft, id);
}

void refuse_prerequisite(const Graph& graph, const Prerequisite& prerequisite, NodeId subject,
                         bool is_gained) {
  const std::string other = graph.contains(prerequisite.node)
                                ? fmt::format("'{}'", graph.name(prerequisite.node))
                                : "a node that was replaced";
  const std::string& name = graph.name(subject);
  if (prerequisite.kind == Prerequisite::Kind::effect) {
    refuse(Refusal::Reason::side_effect, "'{}' would {} wait for the side effect of {}", name,
           is_gained ? "have to" : "no longer", other);
  }
  const char* place =
      prerequisite.kind == Prerequisite::Kind::branch ? "branch on" : "branch or loop frame at";
  refuse(Refusal::Reason::control_flow, "'{}' would move {} the {} {}", name, is_gained ? "into" : "out of",
         place, other);
}

void check_unpinned(Draft& draft, NodeId id) {
  if (draft.workspace.pin(id) == nullptr && !draft.workspace.is_interface(id)) return;
  refuse(Refusal::Reason::pinned, "'{}' is an input, an output, an initializer or kept",
         draft.graph.name(id));
}

void check_removable(Draft& draft, NodeId id) {
  const Node& node = draft.graph.node(id);
  if (is_cluster_landmark(node))
    refuse(Refusal::Reason::cluster, "'{}' is needed to compile its cluster", node.name);
  if (draft.is_named(id) || (node.op->flow == Flow::none && draft.workspace.effect(id) == Effect::none))
    return;
  refuse(Refusal::Reason::stateful, "'{}' is {}, which only a rule that names that op may remove", node.name,
         node.op->name);
}

void remove_node(Draft& draft, NodeId id) {
  for_each_predecessor(draft.graph, id, [&](NodeId from) { draft.released.push_back(from); });
  const std::shared_ptr<const Node> node = draft.graph.shared_node(id);
  draft.graph.remove(id);
  draft.has_removed_nodes = true;
  redirect_colocation(draft.workspace, node->name, "");
}

}  // namespace graft
