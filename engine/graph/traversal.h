#pragma once

#include <span>
#include <vector>

#include "engine/graph/graph.h"

namespace graft {

/// Every node after its data and control inputs, but for the edges from NextIteration that close loops.
/// Nodes that were added in such an order keep it. Fails on any other cycle, listing its nodes.
std::vector<NodeId> topological_order(const Graph& graph);

/// By id: the roots and all they depend on, not looking past the nodes in `stops`.
std::vector<bool> ancestors(const Graph& graph, std::span<const NodeId> roots,
                            std::span<const NodeId> stops = {});
/// By id: the roots and all that depends on them.
std::vector<bool> descendants(const Graph& graph, std::span<const NodeId> roots);

/// The tensor that reaches `port` through the nodes for which `passes` holds. Each of those hands on its
/// first input, unless its op forwards all its inputs.
template <typename Passes>
Port forwarded_source(const Graph& graph, Port port, const Passes& passes) {
  while (passes(port.node))
    port = graph.input(port.node, graph.node(port.node).op->forwards_inputs ? port.index : 0);
  return port;
}
/// The same through Identity and its like.
inline Port forwarded_source(const Graph& graph, Port port) {
  return forwarded_source(graph, port, [&](NodeId id) { return graph.node(id).op->forwards_inputs; });
}

/// Whether an edge between the two closes a loop.
inline bool is_back_edge(const Graph& graph, NodeId from, NodeId to) {
  return graph.node(from).op->flow == Flow::next_iteration && graph.node(to).op->flow == Flow::merge;
}

/// Calls `visit` with the node at the other end of each data and control edge.
template <typename Visit>
void for_each_predecessor(const Graph& graph, NodeId id, const Visit& visit) {
  for (const Port input : graph.inputs(id)) visit(input.node);
  for (const NodeId control : graph.control_inputs(id)) visit(control);
}

template <typename Visit>
void for_each_successor(const Graph& graph, NodeId id, const Visit& visit) {
  for (const Use use : graph.uses(id)) visit(use.node);
  for (const NodeId consumer : graph.control_consumers(id)) visit(consumer);
}

}  // namespace graft
