#pragma once

#include "engine/verify/steering/ways.h"

// Constants that stand in the same place in two models, and differ. Whatever the op, an entry has been used
// once the step would have given another result with the other model's entry in its place.

namespace graft {

/// Whether the step reads a constant beside something that follows from the inputs.
bool reads_constant(const TapedStep& step);
/// One way for each of a few entries in which the step's constants differ from those of the nearest of
/// `others`.
std::vector<Way> ways_to_constants(const TapedStep& step, const std::vector<const TapedStep*>& others);

/// For such a way. `edits` are to the input of their slot.
bool uses_entry(const Way& way, const TapedStep& step, size_t slot = 0, const Edits& edits = {});
/// An input of the step, and changes to it with which the entry is used; none if none were found.
std::pair<size_t, Edits> edits_to_use(const Way& way, const TapedStep& step, int attempt);

}  // namespace graft
