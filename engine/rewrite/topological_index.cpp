#include "engine/rewrite/topological_index.h"

#include <unordered_set>

#include "engine/graph/traversal.h"
#include "engine/rewrite/firing/refusal.h"

namespace graft {

TopologicalIndex::TopologicalIndex(const Graph& graph, std::span<const NodeId> order)
    : graph_(graph), positions_(graph.id_limit()) {
  uint32_t next = 1;
  for (const NodeId id : order) positions_[id] = next++;
}

void TopologicalIndex::place(NodeId id) {
  positions_.resize(graph_.id_limit());
  for_each_predecessor(graph_, id,
                       [&](NodeId from) { positions_[id] = std::max(positions_[id], positions_[from]); });
}

void TopologicalIndex::admit_edge(NodeId from, NodeId to) {
  const uint32_t least = positions_[from];
  if (least < positions_[to] || is_back_edge(graph_, from, to)) return;
  std::vector<NodeId> pending{to};
  std::unordered_set<NodeId> seen{to};
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (id == from) refuse(Refusal::Reason::cycle, "'{}' would depend on itself", graph_.name(to));
    moved_.emplace_back(id, std::exchange(positions_[id], least));
    for_each_successor(graph_, id, [&](NodeId next) {
      if (positions_[next] > least || is_back_edge(graph_, id, next)) return;
      if (seen.insert(next).second) pending.push_back(next);
    });
  }
}

void TopologicalIndex::roll_back() {
  for (; !moved_.empty(); moved_.pop_back()) positions_[moved_.back().first] = moved_.back().second;
}

}  // namespace graft
