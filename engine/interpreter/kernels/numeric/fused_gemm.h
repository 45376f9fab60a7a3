#pragma once

#include "engine/interpreter/kernels/numeric/gemm.h"

namespace graft::numeric {

/// As `gemm` for a depth above 0, on the calling thread, and as fast as the processor allows. It sums the
/// depth in blocks and fuses each multiplication with its addition where the processor can, so its last bits
/// depend on that.
void fused_gemm(ProductSize size, MatrixView<const float> a, MatrixView<const float> b,
                MatrixView<float> out);

}  // namespace graft::numeric
