#pragma once

#include <string>
#include <vector>

#include "engine/freeze/freeze.h"

namespace graft {

/// Runs the result on larger inputs than the original took, where freezing allowed those. Fails, naming the
/// node that fixes the size, if it then breaks, loses rows or runs them together. Gives notes for the user.
std::vector<std::string> check_wider_inputs(const Model& result, const Frozen& frozen);
/// The same where freezing gave an input another fixed size. Before the rules, which rely on that size.
std::vector<std::string> check_resized_inputs(const Frozen& frozen);

}  // namespace graft
