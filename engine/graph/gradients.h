#pragma once

#include <set>
#include <string>

#include "engine/graph/model.h"

namespace graft {

/// The functions that a SymbolicGradient differentiates when the model runs, those that they call, and the
/// gradients that the library gives for any of them. The last may name a function that is missing.
std::set<std::string> differentiated_functions(const Model& model);

}  // namespace graft
