#pragma once

#include <array>
#include <optional>

#include "engine/rules/rule.h"
#include "engine/tensor/constant.h"

// Numbers in patterns, which match constants to the precision of the constant's type.

namespace graft {

/// Whether the constant is filled with the input's number, or is its list of numbers.
bool fits_numbers(const InputPattern& wanted, const Constant& constant);

/// A constant that starts with a number has one of that number's roundings as its `first_element`.
std::array<float, 3> roundings_of(double number);
/// Nothing for a constant that no number fits.
std::optional<float> first_element(const Constant& constant);

}  // namespace graft
