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
  /// The same for many at once, with one search. Those whose ends have gone since are passed over.
  void admit_edges(std::span<const std::pair<NodeId, NodeId>> edges);
  /// False only if no path leads from the one to the other.
  bool may_lead_to(NodeId from, NodeId to) const { return key(from) >> 32 <= key(to) >> 32; }

  /// Each ends a firing.
  void commit() { moved_.clear(); }
  void roll_back();

 private:
  void refuse_cycle_from(std::span<const NodeId> starts) const;

  const Graph& graph_;
  std::vector<uint32_t> positions_;
  std::vector<std::pair<NodeId, uint32_t>> moved_;
};

}  // namespace graft
