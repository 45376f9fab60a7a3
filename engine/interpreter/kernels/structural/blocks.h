#pragma once

#include <span>

#include "engine/tensor/tensor.h"

// Moves elements of any type. Nothing here checks bounds: the ops' rules do.

namespace graft::structural {

/// Where a block's elements lie in a tensor, in elements. A stride may be zero or negative.
struct Layout {
  Dims strides;
  int64_t offset = 0;
};

/// The row-major layout of a tensor, from the element at `corner` on.
Layout layout_of(const Dims& dims, const Dims& corner = {});

void copy_block(const Dims& block, const Tensor& from, const Layout& source, Tensor& to,
                const Layout& target);
/// A new tensor of the block's dimensions.
Tensor extract_block(const Dims& block, const Tensor& from, const Layout& source);

/// With `from` seen as rows of `width` elements, copies those that `rows` names to consecutive rows of
/// `to`. A negative number leaves its row of `to` as it is.
void copy_rows(const Tensor& from, int64_t from_start, std::span<const int64_t> rows, int64_t width,
               Tensor& to, int64_t to_start);
/// The given slices along the first axis.
Tensor take_rows(const Tensor& from, const Dims& rows);
/// Cuts `rows` into one row for each position, and writes it to that row of `target`, unless negative.
void place_rows(const Tensor& rows, const Dims& positions, Tensor& target);

Tensor copy_of(const Tensor& tensor);
/// `value` holds one element.
Tensor filled(const Dims& dims, const Tensor& value);
/// Shares storage when no element repeats.
Tensor broadcast_to(const Tensor& tensor, const Dims& dims);
/// Shares storage when the block is contiguous.
Tensor sliced(const Tensor& tensor, const Dims& corner, const Dims& block);
/// Shares storage when only axes of size 1 move.
Tensor transposed(const Tensor& tensor, const Dims& permutation);
/// With the tensor at `corner`, and `value` around it.
Tensor padded(const Tensor& tensor, const Dims& corner, const Dims& dims, const Tensor& value);

/// For a count that a model states, and that no tensor in memory bounds. Unsupported over the size limit.
Dims zero_indices(int64_t count);
/// Fails on a value that the type, int32 or int64, cannot hold.
Tensor index_tensor(DType dtype, Dims dims, const Dims& values);
Tensor index_vector(DType dtype, const Dims& values);

}  // namespace graft::structural
