#pragma once

#include <vector>

#include "engine/tensor/tensor.h"

namespace graft::numeric {

enum class Reduction { sum, product, least, greatest };

/// A scalar of `dtype`: what the reduction gives for no elements.
Tensor identity_of(Reduction reduction, DType dtype);
/// Reduces a tensor of a wide type along the axes where `kept` is 1. Elsewhere `kept` is its dimensions.
Tensor reduce(Reduction reduction, const Tensor& x, const Dims& kept);

}  // namespace graft::numeric
