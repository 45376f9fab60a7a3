#pragma once

#include "engine/rewrite/firing/draft.h"

namespace graft {

/// Puts the replacements in their targets' places, under the engine's guarantees, and leaves in each target
/// the tensors that now stand for its outputs.
void swap_targets(Draft& draft, bool record_origins);

/// Removes the nodes that the draft has left without consumers, and then theirs.
void collect_unused(Draft& draft);

}  // namespace graft
