#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/graph/graph.h"

// The searches that only the engine needs, beside those of traversal.h.

namespace graft {

/// By id: the roots and all that their values flow into, entering only the nodes for which `enters` holds.
std::vector<bool> data_descendants(const Graph& graph, std::span<const NodeId> roots,
                                   const std::function<bool(NodeId)>& enters);
/// By id: the node, and its ancestors and descendants that are at most `depth` edges away.
std::vector<bool> neighbourhood(const Graph& graph, NodeId center, int64_t depth);

/// The node of "node" or "node:port", if it is in the graph.
std::optional<NodeId> find_node_of(const Graph& graph, std::string_view tensor);
/// The nodes of those of the tensors that are in the graph.
std::vector<NodeId> find_nodes_of(const Graph& graph, const std::vector<std::string>& tensors);
std::vector<std::string> node_names(const Graph& graph);

/// In the order they were added.
template <typename Holds>
std::vector<NodeId> nodes_where(const Graph& graph, const Holds& holds) {
  std::vector<NodeId> ids = graph.nodes();
  std::erase_if(ids, std::not_fn(holds));
  return ids;
}

}  // namespace graft
