#pragma once

#include "engine/verify/steering/elements.h"
#include "engine/verify/steering/tape.h"

// Runs one step backwards. The op's own kernel is the only knowledge of what it computes, so this works for
// any op, though not always exactly: the run that follows shows whether it did.

namespace graft {

/// By input slot.
using OperandEdits = std::map<size_t, Edits>;

/// Changes to the step's inputs that bring some elements of one output nearer to the wanted values; none if
/// none were found. Another `attempt` may give others. Adds what it cost to `work`.
OperandEdits invert(const TapedStep& step, size_t port, const Edits& wanted, int attempt, int64_t& work);

}  // namespace graft
