#pragma once

#include <optional>

#include "engine/io/checkpoint/checkpoint.h"
#include "engine/io/checkpoint/restore_plan.h"

namespace graft {

/// Follows the saver that the model names, unless it is no SavedModel and the checkpoint lacks some of that
/// saver's keys. Of a graph's several savers, it takes the one that restores most of what the checkpoint
/// holds. `checkpoint` may be null. Nothing if there is no saver.
std::optional<RestorePlan> plan_best_restore(Model& model, const Checkpoint* checkpoint);

}  // namespace graft
