#include "include/graft/release_0_1.h"

#include "engine/graph/numbering.h"

namespace graft {

uint64_t operation_hash(const Node& node) { return operation_hash(node, Likeness::interchangeable); }

bool are_twins(const Graph& graph, NodeId a, NodeId b) { return are_duplicates(graph, a, b); }

}  // namespace graft
