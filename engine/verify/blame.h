#pragma once

#include "engine/verify/firing_check.h"
#include "engine/verify/trials/verdict.h"

namespace graft {

/// Names the firing at this place of the journal, and shows it. With a fault, also the values and a
/// reproducer.
Culprit blame(const Firing& firing, int64_t index, const FiringFault* fault);

/// For a rule whose fault `is_only_rounding`.
std::string rounding_hint(const std::string& rule);

/// The same fault with dimensions and input values as small and plain as will still show it.
FiringFault minimized(FiringFault fault);

/// YAML for an item of a rule's `tests`, which says that the rule must leave this graph alone.
std::string test_notation(const Model& given, const std::string& comment);

/// "x = [1, -2], y = 0".
std::string describe_inputs(const FiringFault& fault);

/// Tries plainer values for each element in turn, and keeps those on which `still_fails` holds.
Tensor simplified(Tensor tensor, const std::function<bool(const Tensor&)>& still_fails);

/// Fills in the culprit's `before` and `after`.
void draw_sides(const Evidence& evidence, Culprit& culprit);

}  // namespace graft
