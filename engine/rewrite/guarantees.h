#pragma once

#include <vector>

#include "engine/rewrite/region.h"

namespace graft {

/// Refuses a replacement of another type or shape, unless the rule says that it changes the meaning.
void check_types(Draft& draft, const Draft::Target& target);
/// The same for the nodes that were edited in place, whose inputs must also still fit them.
void check_edited_nodes(Draft& draft);
/// Refuses a new node whose inputs are known not to fit it.
void check_new_nodes(Draft& draft);
/// Refuses unless all that read the node's outputs take the types that these now have.
void check_consumer_types(const Graph& graph, NodeId id);

/// Gives the new nodes behind a target the control inputs that keep them in its branch and frame, and after
/// its side effects; refuses where none can. Gives those that the consumers of an existing tensor need.
std::vector<NodeId> carry_prerequisites(Draft& draft, const Draft::Target& target,
                                        std::span<const NodeId> leaving);

/// The same for a tensor that an edited node reads in place of a constant.
void carry_to_constant(Draft& draft, Port constant, Port replacement);

}  // namespace graft
