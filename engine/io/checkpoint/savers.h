#pragma once

#include "engine/io/checkpoint/checkpoint.h"
#include "engine/io/checkpoint/restore_plan.h"

namespace graft {

/// Follows the model's own saver, or of several the one that finds most of its keys in the checkpoint. In a
/// bare graph, a variable that no saver restores has its name for a key, and a part of one a slice of the
/// whole's. `checkpoint` may be null.
RestorePlan plan_best_restore(Model& model, const Checkpoint* checkpoint);

}  // namespace graft
