#include "engine/rewrite/duplicates.h"

#include "engine/base/parallel.h"
#include "engine/graph/numbering.h"
#include "engine/rewrite/workspace.h"

namespace graft {
namespace {

/// On all cores. Each constant remembers its hash.
void hash_large_constants(const Graph& graph, std::span<const NodeId> ids) {
  constexpr size_t least_bytes = 1 << 16;
  std::vector<const Constant*> large;
  for (const NodeId id : ids) {
    const Constant* constant = constant_of(graph.node(id));
    if (constant != nullptr && constant->stored().bytes().size() >= least_bytes) large.push_back(constant);
  }
  parallel_for(std::ssize(large), [&](int64_t index) { large[index]->hash(); });
}

}  // namespace

Duplicates::Duplicates(Workspace& workspace) : workspace_(workspace) {
  earliest_.reserve(workspace.graph().size());
  const std::vector<NodeId> ids = workspace.graph().nodes();
  hash_large_constants(workspace.graph(), ids);
  for (const NodeId id : ids) find(id);
}

std::optional<NodeId> Duplicates::find(NodeId id) {
  const Graph& graph = workspace_.graph();
  if (!workspace_.is_pure(id) || workspace_.is_fed(id)) return std::nullopt;
  const uint64_t hash = duplicate_hash(graph, id);
  // An entry whose node is gone is taken over, so that such entries cannot pile up under one hash.
  const std::optional<NodeId> earliest = earliest_.find(hash, [&](NodeId other) {
    return other == id || !graph.contains(other) || are_duplicates(graph, other, id);
  });
  if (earliest == id) return std::nullopt;
  const TopologicalIndex& positions = workspace_.positions();
  if (earliest && graph.contains(*earliest) && positions.key(*earliest) < positions.key(id)) return earliest;
  if (earliest) earliest_.erase(hash, *earliest);
  earliest_.insert(hash, id);
  return std::nullopt;
}

}  // namespace graft
