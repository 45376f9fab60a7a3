#include "engine/interpreter/kernels/numeric/gemm.h"

#include <algorithm>
#include <array>
#include <vector>

#include "engine/base/parallel.h"
#include "engine/interpreter/kernels/numeric/arithmetic.h"
#include "engine/interpreter/kernels/numeric/fused_gemm.h"

namespace graft::numeric {
namespace {

/// In multiplications. Smaller products take little time anyway, and give the same bits on every machine.
constexpr double least_fused_work = 1 << 20;
/// In multiplications: about what waking a thread costs.
constexpr double least_tile_work = 1 << 22;
/// Each tile reads all of its rows and columns, so narrow tiles waste time.
constexpr int64_t least_tile_side = 96;
constexpr int64_t most_tiles = 8;

double work_of(ProductSize size) {
  return static_cast<double>(size.rows * size.columns) * static_cast<double>(size.depth);
}

int64_t parts_needed(int64_t total, int64_t part) { return (total + part - 1) / part; }

/// Depends on the sizes alone, so that the results do not depend on the number of cores.
ProductSize tile_of(ProductSize size) {
  constexpr int64_t vector_width = 16;
  for (int64_t tiles = 1; tiles < most_tiles && work_of(size) >= 2 * least_tile_work; tiles *= 2) {
    int64_t& longer = size.rows > size.columns ? size.rows : size.columns;
    if (longer < 2 * least_tile_side) break;
    longer = parts_needed(longer, 2 * vector_width) * vector_width;
  }
  return size;
}

/// Adds the products at `steps` depths to a row of sums, one after another. Several at once spare the memory.
template <int steps, typename T>
[[gnu::always_inline]] inline void add_products(MatrixView<const T> a_row, MatrixView<const T> b,
                                                int64_t columns, T* __restrict sums) {
  std::array<T, steps> factors;
  for (int k = 0; k < steps; ++k) factors[k] = *a_row.from(0, k).data;
  const T* factor = factors.data();
  for (int64_t column = 0; column < columns; ++column) {
    T sum = sums[column];
    for (int k = 0; k < steps; ++k) sum += factor[k] * b.data[k * b.pitch + column];
    sums[column] = sum;
  }
}

/// Each result is summed in the order of the depth. `b` is not transposed.
template <typename T>
GRAFT_VECTORIZED void multiply_in_order(ProductSize size, MatrixView<const T> a, MatrixView<const T> b,
                                        MatrixView<T> out) {
  for (int64_t row = 0; row < size.rows; ++row) {
    T* sums = out.data + row * out.pitch;
    std::fill_n(sums, size.columns, T{0});
    int64_t k = 0;
    for (; k + 4 <= size.depth; k += 4) add_products<4>(a.from(row, k), b.from(k, 0), size.columns, sums);
    for (; k < size.depth; ++k) add_products<1>(a.from(row, k), b.from(k, 0), size.columns, sums);
  }
}

template <typename T>
void plain_gemm(ProductSize size, MatrixView<const T> a, MatrixView<const T> b, MatrixView<T> out) {
  std::vector<T> upright;
  if (b.transposed) {
    upright.resize(size.depth * size.columns);
    for (int64_t k = 0; k < size.depth; ++k) {
      for (int64_t column = 0; column < size.columns; ++column) {
        upright[k * size.columns + column] = b.data[column * b.pitch + k];
      }
    }
    b = {upright.data(), size.columns};
  }
  multiply_in_order(size, a, b, out);
}

template <typename T>
void multiply_tile(ProductSize size, MatrixView<const T> a, MatrixView<const T> b, MatrixView<T> out) {
  if constexpr (std::is_same_v<T, float>) {
    if (work_of(size) >= least_fused_work) return fused_gemm(size, a, b, out);
  }
  plain_gemm(size, a, b, out);
}

}  // namespace

template <typename T>
void gemm(ProductSize size, MatrixView<const T> a, MatrixView<const T> b, MatrixView<T> out) {
  if (size.rows == 0 || size.columns == 0) return;
  const ProductSize tile = tile_of(size);
  const int64_t across = parts_needed(size.columns, tile.columns);
  parallel_for(parts_needed(size.rows, tile.rows) * across, [&](int64_t index) {
    const int64_t row = index / across * tile.rows;
    const int64_t column = index % across * tile.columns;
    multiply_tile(
        {std::min(tile.rows, size.rows - row), std::min(tile.columns, size.columns - column), size.depth},
        a.from(row, 0), b.from(0, column), out.from(row, column));
  });
}

template void gemm(ProductSize, MatrixView<const float>, MatrixView<const float>, MatrixView<float>);
template void gemm(ProductSize, MatrixView<const double>, MatrixView<const double>, MatrixView<double>);
template void gemm(ProductSize, MatrixView<const uint64_t>, MatrixView<const uint64_t>, MatrixView<uint64_t>);

}  // namespace graft::numeric
