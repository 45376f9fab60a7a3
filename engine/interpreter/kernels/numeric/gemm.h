#pragma once

#include <cstdint>

#include "engine/tensor/dispatch.h"

namespace graft::numeric {

/// The types that matrices are multiplied in. All integers wrap alike, so they go through uint64.
using ProductTypes = Types<float, double, uint64_t>;
inline DType product_type(DType dtype) { return is_integer(dtype) ? DType::uint64 : dtype; }

/// A row-major matrix in memory, or the transpose of one.
template <typename T>
struct MatrixView {
  T* data;
  /// Elements from one stored row to the next.
  int64_t pitch;
  bool transposed = false;

  /// The part that starts at this element.
  MatrixView from(int64_t row, int64_t column) const {
    return {data + (transposed ? column * pitch + row : row * pitch + column), pitch, transposed};
  }
};

struct ProductSize {
  int64_t rows;
  int64_t columns;
  int64_t depth;
};

/// out = a * b. The bits depend on the values and the sizes, and for large float32 products on the kind of
/// processor; never on addresses, on earlier calls or on the number of cores.
template <typename T>
void gemm(ProductSize size, MatrixView<const T> a, MatrixView<const T> b, MatrixView<T> out);

}  // namespace graft::numeric
