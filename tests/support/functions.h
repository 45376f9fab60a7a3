#pragma once

#include <string>
#include <vector>

#include "engine/graph/model.h"

namespace graft::testing {

/// Adds a function written in rule notation. Its Placeholders become the arguments, in the order of their
/// names; the results default to the last statement. Results written "^name" are nodes that must run.
Function& add_function(Model& model, const std::string& name, std::string text,
                       std::vector<std::string> results = {});

}  // namespace graft::testing
