#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/graph/model.h"

namespace graft {

/// If the model's checkpoint has moving averages of these variables, and none of them reads those: a note
/// with the flag that would take them.
std::optional<std::string> note_on_moving_averages(const Model& model,
                                                   const std::vector<std::string>& variables);

}  // namespace graft
