#pragma once

#include <vector>

#include "engine/rewrite/firing/draft.h"

namespace graft {

/// Which nodes a draft leaves without a use: targets that are replaced whole, and the matched nodes that
/// only they read. Refuses to remove what must stay, and to compute twice what others still read.
NodeSet find_leaving(Draft& draft);

/// Refuses an edit whose new result would be seen anywhere but where the pattern says.
void check_edit_is_private(Draft& draft, NodeId edited);

/// The matched nodes behind one target, seen from outside.
struct Region {
  Region(Draft& draft, const Draft::Target& target, const NodeSet& leaving);

  /// The control inputs of the nodes that leave, and of the constants that were used up.
  std::vector<NodeId> inherited;
  /// What the target depends on that stays in the graph.
  std::vector<Port> sources;
  std::vector<NodeId> control_sources;
};

/// The target's outputs that are read, or that may be fetched. Sorted.
std::vector<int> needed_ports(Draft& draft, NodeId id);
/// The new nodes behind a target's replacement, in the order they were made. It passes over those that are
/// `seen`, and adds the others.
std::vector<NodeId> new_nodes_behind(const Draft& draft, const Draft::Target& target, NodeSet& seen);

}  // namespace graft
