#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "engine/tensor/dtype.h"

namespace graft {

/// What one word or number of the notation stands for; `none` is the monostate.
using Literal = std::variant<std::monostate, bool, int64_t, double, std::string, DType>;

}  // namespace graft
