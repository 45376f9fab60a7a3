#pragma once

#include "engine/tensor/tensor.h"

namespace graft::numeric {

enum class Direction { forward, inverse };

/// The discrete Fourier transform of a complex128 tensor along one axis. The inverse divides by the length.
/// A line of any length n takes time in proportion to n log n.
Tensor fourier_transform(const Tensor& x, int axis, Direction direction);

}  // namespace graft::numeric
