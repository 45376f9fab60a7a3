#pragma once

#include <vector>

#include "engine/rewrite/firing/draft.h"

namespace graft {

/// Control inputs that can all go without changing what the node waits for, or when it is dead. Sorted.
std::vector<NodeId> needless_controls(Workspace& workspace, NodeId id);

/// Each deletes control edges, and refuses if they order a side effect or carry a branch or a frame.
void drop_controls(Draft& draft, NodeId id, std::vector<NodeId> controls);
void drop_node(Draft& draft, NodeId id);

/// Refuses a firing after which `subject` would gain or lose this prerequisite.
[[noreturn]] void refuse_prerequisite(const Graph& graph, const Prerequisite& prerequisite, NodeId subject,
                                      bool is_gained);
/// Refuses to remove a pinned node, or one that is not pure unless the pattern names its op.
void check_unpinned(Draft& draft, NodeId id);
void check_removable(Draft& draft, NodeId id);

/// Removes a node, and notes that its inputs may now be unused.
void remove_node(Draft& draft, NodeId id);

}  // namespace graft
