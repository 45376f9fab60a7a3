#pragma once

#include "engine/graph/model.h"

namespace graft {

/// The model with no more order among its nodes than TensorFlow is sure to keep. Calls are inlined so that
/// each node waits only for its own inputs, and an If or a Case becomes a Switch and Merges. So does the
/// first iteration of a While, whose later iterations still run as one step.
Model lowered(Model model);

}  // namespace graft
