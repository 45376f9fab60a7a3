#pragma once

#include <span>
#include <vector>

#include "engine/rewrite/firing/region.h"

namespace graft {

/// Gives the new nodes behind the targets the control inputs that keep them in their branch and frame, and
/// after their side effects; refuses where none can. Gives, for each target, those that the consumers of an
/// existing tensor need.
std::vector<std::vector<NodeId>> carry_prerequisites(Draft& draft, const NodeSet& leaving);

/// The same for a tensor that an edited node reads in place of a constant.
void carry_to_constant(Draft& draft, Port constant, Port replacement);

}  // namespace graft
