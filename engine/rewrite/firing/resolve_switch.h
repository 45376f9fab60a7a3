#pragma once

#include "engine/rewrite/firing/draft.h"

namespace graft {

/// Replaces a Switch whose predicate is a constant by the side that it takes, and removes all that the
/// other side would have left dead.
void resolve_switch(Draft& draft, NodeId id);

}  // namespace graft
