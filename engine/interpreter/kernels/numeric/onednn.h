#pragma once

#include "engine/interpreter/kernels/numeric/gemm.h"

namespace graft::numeric {

/// out = a * b by oneDNN, on the calling thread alone. False if the library is missing or fails.
///
/// The library is loaded on first use, because linking it would add 3 ms to the start of every command. Its
/// own threads stay unused: they spin, which on a busy machine makes a model ten times slower, and their
/// number would decide the order of the sums.
bool onednn_gemm(ProductSize size, MatrixView<const float> a, MatrixView<const float> b,
                 MatrixView<float> out);

}  // namespace graft::numeric
