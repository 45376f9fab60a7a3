// The one file that is compiled with -ffp-contract=fast.

#include "engine/interpreter/kernels/numeric/fused_gemm.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace graft::numeric {
namespace {

/// A panel of `b` this deep stays in the nearest cache.
constexpr int64_t panel_depth = 128;
/// And this many rows of `a` in the next.
constexpr int64_t rows_at_once = 768;

/// Multiplies in tiles of `height` rows by `vectors` vectors of `lanes` floats, which must fit the registers.
/// All is inlined, so that the caller's instruction set holds throughout.
template <int lanes, int vectors, int height>
struct TiledProduct {
  static constexpr int64_t width = int64_t{lanes} * vectors;
  using Vector [[gnu::vector_size(lanes * sizeof(float))]] = float;

  /// Copies up to `width` columns of `b`, and fills the panel with zeros beyond them.
  [[gnu::always_inline]] static void pack(MatrixView<const float> b, int64_t depth, int64_t columns,
                                          float* __restrict panel) {
    for (int64_t k = 0; k < depth; ++k, panel += width) {
      const float* from = b.from(k, 0).data;
      if (columns == width && !b.transposed) {
        std::memcpy(panel, from, width * sizeof(float));
        continue;
      }
      const int64_t step = b.transposed ? b.pitch : 1;
      for (int64_t column = 0; column < width; ++column)
        panel[column] = column < columns ? from[column * step] : 0;
    }
  }

  /// Adds the product of some rows and a panel to `out`. `size` is at most a tile.
  template <int rows>
  [[gnu::always_inline]] static void add_tile(ProductSize size, MatrixView<const float> a, const float* panel,
                                              MatrixView<float> out) {
    if constexpr (rows > 1) {
      if (size.rows < rows) return add_tile<rows - 1>(size, a, panel, out);
    }
    const int64_t row_step = a.transposed ? 1 : a.pitch;
    const int64_t depth_step = a.transposed ? a.pitch : 1;
    Vector sums[rows][vectors] = {};
    for (int64_t k = 0; k < size.depth; ++k) {
#pragma GCC unroll 8
      for (int row = 0; row < rows; ++row) {
#pragma GCC unroll 4
        for (int v = 0; v < vectors; ++v) {
          Vector weights;
          std::memcpy(&weights, panel + k * width + v * lanes, sizeof weights);
          sums[row][v] += a.data[row * row_step + k * depth_step] * weights;
        }
      }
    }
#pragma GCC unroll 8
    for (int row = 0; row < rows; ++row) {
      std::array<float, width> values;
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v) std::memcpy(&values[v * lanes], &sums[row][v], sizeof(Vector));
      float* __restrict to = out.from(row, 0).data;
      if (size.columns == width) {
        for (int64_t column = 0; column < width; ++column) to[column] += values[column];
      } else {
        for (int64_t column = 0; column < size.columns; ++column) to[column] += values[column];
      }
    }
  }

  [[gnu::always_inline]] static void multiply(ProductSize size, MatrixView<const float> a,
                                              MatrixView<const float> b, MatrixView<float> out) {
    alignas(Vector) std::array<float, panel_depth * width> panel;
    for (int64_t first = 0; first < size.rows; first += rows_at_once) {
      const int64_t end = std::min(size.rows, first + rows_at_once);
      for (int64_t row = first; row < end; ++row) std::fill_n(out.from(row, 0).data, size.columns, 0.0F);
      for (int64_t k = 0; k < size.depth; k += panel_depth) {
        const int64_t depth = std::min(panel_depth, size.depth - k);
        for (int64_t column = 0; column < size.columns; column += width) {
          const int64_t columns = std::min(width, size.columns - column);
          pack(b.from(k, column), depth, columns, panel.data());
          for (int64_t row = first; row < end; row += height)
            add_tile<height>({end - row, columns, depth}, a.from(row, k), panel.data(),
                             out.from(row, column));
        }
      }
    }
  }
};

#ifdef __x86_64__
[[gnu::target("avx512f,fma")]] void multiply_with_avx512(ProductSize size, MatrixView<const float> a,
                                                         MatrixView<const float> b, MatrixView<float> out) {
  if (size.columns > 32) return TiledProduct<16, 4, 6>::multiply(size, a, b, out);
  TiledProduct<16, 2, 6>::multiply(size, a, b, out);
}

[[gnu::target("avx2,fma")]] void multiply_with_avx2(ProductSize size, MatrixView<const float> a,
                                                    MatrixView<const float> b, MatrixView<float> out) {
  TiledProduct<8, 2, 6>::multiply(size, a, b, out);
}
#endif

}  // namespace

void fused_gemm(ProductSize size, MatrixView<const float> a, MatrixView<const float> b,
                MatrixView<float> out) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return multiply_with_avx512(size, a, b, out);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return multiply_with_avx2(size, a, b, out);
#endif
  TiledProduct<4, 2, 6>::multiply(size, a, b, out);
}

}  // namespace graft::numeric
