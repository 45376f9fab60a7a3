#pragma once

#include "engine/interpreter/kernel.h"

namespace graft {

/// Whether the node's float16 result overflowed, or underflowed so that it lost more than rounding does. In
/// weights, a tiny element does no harm beside larger ones in its row and its column.
bool leaves_float16_range(const Node& node, const Tensors& inputs, const Tensor& result);

}  // namespace graft
