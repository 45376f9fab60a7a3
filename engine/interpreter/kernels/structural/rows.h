#pragma once

#include "engine/tensor/tensor.h"

// Rows of uneven length are told by their splits: row i holds the values from splits[i] to splits[i + 1].

namespace graft::structural {

/// Fails unless they rise from 0 to `value_count`.
Dims checked_splits(const Tensor& splits, int64_t value_count);
int64_t longest_row(const Dims& splits);
/// The indices, the values and the dense shape of the sparse matrix that has these rows, flush left.
Tensors sparse_rows(const Dims& splits, const Tensor& values);

}  // namespace graft::structural
