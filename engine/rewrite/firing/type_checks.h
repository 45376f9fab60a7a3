#pragma once

#include "engine/rewrite/firing/region.h"

namespace graft {

/// Refuses a replacement of another type or shape, unless the rule says that it changes the meaning.
void check_types(Draft& draft, const Draft::Target& target);
/// The same for the nodes that were edited in place, whose inputs must also still fit them.
void check_edited_nodes(Draft& draft);
/// Refuses a new node whose inputs are known not to fit it.
void check_new_nodes(Draft& draft);
/// Refuses unless all that read the node's outputs take the types that these now have.
void check_consumer_types(const Graph& graph, NodeId id);

}  // namespace graft
