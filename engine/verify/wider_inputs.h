#pragma once

#include <string>
#include <vector>

#include "engine/freeze/freeze.h"

namespace graft {

/// Runs the result on larger inputs than the original took, where freezing allowed those. Fails, naming the
/// node that fixes the size, if it then breaks, loses rows or runs them together. Gives notes for the user.
std::vector<std::string> check_wider_inputs(const Model& result, const Frozen& frozen);

}  // namespace graft
