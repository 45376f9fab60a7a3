#pragma once

#include "engine/interpreter/kernel.h"

namespace graft {

/// Whether an element of the node's float16 result overflowed, or underflowed so that it lost digits that its
/// operand had.
bool leaves_float16_range(const Node& node, const Tensors& inputs, const Tensor& result);

}  // namespace graft
