#pragma once

#include "engine/verify/firing_check.h"
#include "engine/verify/trials/verdict.h"

namespace graft {

/// Names the firing at this place of the journal, and shows it. With a fault, also the values and a
/// reproducer.
Culprit blame(const Firing& firing, int64_t index, const FiringFault* fault);

/// For a rule whose fault `is_only_rounding`.
std::string rounding_hint(const std::string& rule);

/// Tries plainer values for each element in turn, and keeps those on which `still_fails` holds.
Tensor simplified(Tensor tensor, const std::function<bool(const Tensor&)>& still_fails);

/// Fills in the culprit's `before` and `after`.
void draw_sides(const Evidence& evidence, Culprit& culprit);

}  // namespace graft
