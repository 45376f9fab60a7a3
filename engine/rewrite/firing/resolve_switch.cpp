#include "engine/rewrite/firing/resolve_switch.h"

#include <set>

#include "engine/graph/clusters.h"
#include "engine/graph/traversal.h"
#include "engine/rewrite/firing/control_edges.h"
#include "engine/rewrite/firing/refusal.h"

namespace graft {
namespace {

/// What can never run once a tensor is known to be dead.
class DeadBranch {
 public:
  DeadBranch(const Graph& graph, Port dead) : graph_(graph), start_(dead) {
    for (const Use use : graph.uses(dead.node)) {
      if (graph.source(use) == dead) mark_dead(use.node);
    }
    while (!pending_.empty()) {
      const NodeId id = pending_.back();
      pending_.pop_back();
      for (const Use use : graph.uses(id)) mark_dead(use.node);
      for (const NodeId consumer : graph.control_consumers(id)) {
        if (graph.node(consumer).op->flow != Flow::merge) mark_dead(consumer);
      }
    }
  }

  bool is_dead(Port port) const { return port == start_ || nodes.contains(port.node); }

  std::set<NodeId> nodes;
  /// Those that lose some inputs, but not all.
  std::set<NodeId> merges;

 private:
  void mark_dead(NodeId id) {
    const Flow flow = graph_.node(id).op->flow;
    if (flow == Flow::trigger || nodes.contains(id)) return;
    if (flow == Flow::merge) {
      merges.insert(id);
      for (const Port input : graph_.inputs(id)) {
        if (!is_dead(input) && !is_back_edge(graph_, input.node, id)) return;
      }
      merges.erase(id);
    }
    nodes.insert(id);
    pending_.push_back(id);
  }

  const Graph& graph_;
  Port start_;
  std::vector<NodeId> pending_;
};

void become_identity(Draft& draft, NodeId id, Port source) {
  Graph& graph = draft.graph;
  const DType dtype = graph.dtype({id});
  Node identity = joined_to_cluster(make_identity(graph.name(id), dtype), graph.node(id));
  if (is_reference(dtype)) identity.op = &op_named("RefIdentity");
  identity.device = graph.node(id).device;
  for (const Port input : graph.inputs(id)) draft.released.push_back(input.node);
  graph.update(id, std::move(identity));
  graph.set_inputs(id, std::span(&source, 1));
}

void check_one_port_fetched(Draft& draft, NodeId id) {
  const Workspace::Pin* pin = draft.workspace.pin(id);
  if (pin != nullptr && std::ranges::any_of(pin->ports, [](int port) { return port != 0; }))
    check_unpinned(draft, id);
}

void narrow_merge(Draft& draft, NodeId id, const DeadBranch& dead) {
  Graph& graph = draft.graph;
  std::vector<Port> live;
  int32_t taken = 0;
  for (size_t slot = 0; slot < graph.inputs(id).size(); ++slot) {
    if (dead.is_dead(graph.input(id, slot))) {
      if (is_back_edge(graph, graph.input(id, slot).node, id)) {
        refuse(Refusal::Reason::control_flow, "the loop at '{}' would lose its next iteration",
               graph.name(id));
      }
      continue;
    }
    live.push_back(graph.input(id, slot));
    taken = static_cast<int32_t>(slot);
  }
  check_one_port_fetched(draft, id);
  const bool index_is_read =
      std::ranges::any_of(graph.uses(id), [&](Use use) { return graph.source(use).index == 1; });
  // A dead control input would kill an Identity, but does not kill a Merge.
  const bool stays_merge = live.size() > 1 || !graph.control_inputs(id).empty();
  if (stays_merge && index_is_read) {
    refuse(Refusal::Reason::control_flow, "'{}' would number its inputs differently", graph.name(id));
  }
  if (stays_merge) {
    graph.set_attr(id, "N", int64_t{std::ssize(live)});
    return graph.set_inputs(id, live);
  }
  if (index_is_read) {
    const NodeId index = draft.add(make_const("", Tensor::scalar(taken)), {}, "value_index");
    graph.add_control(id, index);
    draft.workspace.positions().place(index);
    graph.redirect({id, 1}, {index});
  }
  become_identity(draft, id, live[0]);
}

}  // namespace

void resolve_switch(Draft& draft, NodeId id) {
  Graph& graph = draft.graph;
  const bool is_switch = graph.node(id).is("Switch") || graph.node(id).is("RefSwitch");
  const Constant* predicate = is_switch ? draft.workspace.constant(graph.input(id, 1)) : nullptr;
  if (predicate == nullptr || !predicate->dims().empty()) {
    refuse(Refusal::Reason::control_flow, "'{}' is no Switch on a constant", graph.name(id));
  }
  check_unpinned(draft, id);
  const int taken = predicate->tensor().item<bool>() ? 1 : 0;
  const DeadBranch dead(graph, {id, 1 - taken});
  for (const NodeId gone : dead.nodes) check_unpinned(draft, gone);
  draft.remember(id);

  for (const NodeId merge : dead.merges) narrow_merge(draft, merge, dead);
  for (const NodeId gone : dead.nodes) {
    for_each_predecessor(graph, gone, [&](NodeId from) { draft.released.push_back(from); });
  }
  for (const NodeId gone : dead.nodes) remove_node(draft, gone);
  // The predicate may be all that ties the Switch to an outer branch or frame.
  for (NodeId link = graph.input(id, 1).node; link != no_node;
       link = graph.inputs(link).empty() ? no_node : graph.input(link, 0).node) {
    for (const NodeId control : entry_of(graph, link).control_inputs) graph.add_control(control, id);
  }
  graph.redirect({id, 1}, {id, 0});
  become_identity(draft, id, graph.input(id, 0));
  draft.released.push_back(id);
  draft.workspace.forget_prerequisites_after_pass();
}

}  // namespace graft
