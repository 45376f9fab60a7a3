#pragma once

#include "engine/verify/steering/tape.h"

// Whether two models have the same decision. Names and the ops before it may differ, so it goes by what the
// two steps read in a run on the same inputs.

namespace graft {

/// Equal for steps that may be alike.
uint64_t kind_of(const TapedStep& step);
/// Whether the two read about the same values, wherever those follow from the inputs.
bool read_alike(const TapedStep& a, const TapedStep& b);
/// Whether they have the same attributes, constants and tables.
bool act_alike(const TapedStep& a, const TapedStep& b);

}  // namespace graft
