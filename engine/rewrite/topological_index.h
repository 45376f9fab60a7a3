#pragma once

#include <utility>
#include <vector>

#include "engine/graph/graph.h"

namespace graft {

/// Numbers the nodes so that no edge leads to a smaller number, and keeps that true as the graph changes.
/// Only an edge that does not lead to a larger number can close a cycle, so most need no search.
class TopologicalIndex {
 public:
  /// `order` is topological.
  TopologicalIndex(const Graph& graph, std::span<const NodeId> order);

  /// Sorts nodes topologically, but for ties among nodes that rewrites made.
  uint64_t key(NodeId id) const {
    return uint64_t{id < positions_.size() ? positions_[id] : UINT32_MAX} << 32 | id;
  }
  /// For a new node, once its inputs are placed.
  void place(NodeId id);
  /// For each new edge into a node that was there before. Refuses an edge that closes a cycle.
  void admit_edge(NodeId from, NodeId to);

  /// Each ends a firing.
  void commit() { moved_.clear(); }
  void roll_back();

 private:
  const Graph& graph_;
  std::vector<uint32_t> positions_;
  std::vector<std::pair<NodeId, uint32_t>> moved_;
};

}  // namespace graft
