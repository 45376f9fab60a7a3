#include "engine/rewrite/topological_index.h"

#include <array>
#include <queue>
#include <unordered_map>

#include "engine/base/vectors.h"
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

void TopologicalIndex::admit_edge(NodeId from, NodeId to) { admit_edges(std::array{std::pair(from, to)}); }

void TopologicalIndex::admit_edges(std::span<const std::pair<NodeId, NodeId>> edges) {
  std::vector<NodeId> suspects;
  // The largest number first, so that no node moves twice.
  std::priority_queue<std::pair<uint32_t, NodeId>> pending;
  for (const auto& [from, to] : edges) {
    if (!graph_.contains(from) || !graph_.contains(to)) continue;
    if (positions_[from] < positions_[to] || is_back_edge(graph_, from, to)) continue;
    suspects.push_back(to);
    pending.emplace(positions_[from], to);
  }
  while (!pending.empty()) {
    const uint32_t least = pending.top().first;
    const NodeId id = pending.top().second;
    pending.pop();
    if (positions_[id] >= least) continue;
    moved_.emplace_back(id, std::exchange(positions_[id], least));
    for_each_successor(graph_, id, [&](NodeId next) {
      if (positions_[next] < least && !is_back_edge(graph_, id, next)) pending.emplace(least, next);
    });
  }
  refuse_cycle_from(suspects);
}

/// All the nodes of a cycle have one number.
void TopologicalIndex::refuse_cycle_from(std::span<const NodeId> starts) const {
  std::unordered_map<NodeId, bool> is_on_path;
  // A node is on the stack twice: to be entered, and below its successors, to be left.
  std::vector<std::pair<NodeId, bool>> stack = mapped(starts, [](NodeId id) { return std::pair(id, true); });
  while (!stack.empty()) {
    const NodeId id = stack.back().first;
    const bool enters = stack.back().second;
    stack.pop_back();
    if (!enters) is_on_path[id] = false;
    if (!enters || !is_on_path.emplace(id, true).second) continue;
    stack.emplace_back(id, false);
    for_each_successor(graph_, id, [&](NodeId next) {
      if (positions_[next] != positions_[id] || is_back_edge(graph_, id, next)) return;
      const auto seen = is_on_path.find(next);
      if (seen == is_on_path.end()) return stack.push_back({next, true});
      if (seen->second) refuse(Refusal::Reason::cycle, "'{}' would depend on itself", graph_.name(next));
    });
  }
}

void TopologicalIndex::roll_back() {
  for (; !moved_.empty(); moved_.pop_back()) positions_[moved_.back().first] = moved_.back().second;
}

}  // namespace graft
