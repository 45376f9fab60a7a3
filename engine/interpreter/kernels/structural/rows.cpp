#include "engine/interpreter/kernels/structural/rows.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/tensor/convert.h"

namespace graft::structural {

Dims checked_splits(const Tensor& splits, int64_t value_count) {
  if (splits.rank() != 1) unsupported("row splits must be a vector, not {}", describe_type(splits));
  Dims bounds = to_integers(splits);
  if (bounds.empty() || bounds.front() != 0 || bounds.back() != value_count ||
      !std::ranges::is_sorted(bounds)) {
    fail("row splits must rise from 0 to {}, but are {}", value_count, format_values(splits, 8));
  }
  return bounds;
}

int64_t longest_row(const Dims& splits) {
  int64_t longest = 0;
  for (size_t row = 1; row < splits.size(); ++row) longest = std::max(longest, splits[row] - splits[row - 1]);
  return longest;
}

Tensors sparse_rows(const Dims& splits, const Tensor& values) {
  const int64_t rows = std::ssize(splits) - 1;
  Tensor indices = Tensor::uninitialized(DType::int64, {values.size(), 2});
  int64_t* next = indices.mutable_values<int64_t>().data();
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < splits[row + 1] - splits[row]; ++column) {
      *next++ = row;
      *next++ = column;
    }
  }
  return {indices, values, Tensor::of<int64_t>({2}, {rows, longest_row(splits)})};
}

}  // namespace graft::structural
