#pragma once

#include <span>
#include <vector>

#include "engine/rewrite/firing/region.h"

namespace graft {

/// Gives the new nodes behind a target the control inputs that keep them in its branch and frame, and after
/// its side effects; refuses where none can. Gives those that the consumers of an existing tensor need.
std::vector<NodeId> carry_prerequisites(Draft& draft, const Draft::Target& target,
                                        std::span<const NodeId> leaving);

/// The same for a tensor that an edited node reads in place of a constant.
void carry_to_constant(Draft& draft, Port constant, Port replacement);

}  // namespace graft
