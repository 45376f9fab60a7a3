#pragma once

#include "engine/interpreter/kernels/numeric/operands.h"

namespace graft::numeric {

/// Multiplies the matrices in the last two axes; the axes before them broadcast.
Tensor batch_matmul(const Tensor& a, bool transpose_a, const Tensor& b, bool transpose_b);

/// MatMul, on the first two inputs of any node that has its attributes.
Tensors compute_matmul(const KernelCall& call);
Facts matmul_shape(const ShapeCall& call);

}  // namespace graft::numeric
