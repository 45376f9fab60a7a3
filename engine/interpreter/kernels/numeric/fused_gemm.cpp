// The one file that is compiled with -ffp-contract=fast. The templates are all inlined, so that their
// caller's instruction set holds throughout.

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
constexpr int tile_height = 6;

struct Product {
  ProductSize size;
  MatrixView<const float> a;
  MatrixView<const float> b;
  MatrixView<float> out;
  /// Whether `out` holds the sums over an earlier part of the depth.
  bool adds = false;
};

/// Copies `b`, with zeros beyond its columns.
template <int width>
[[gnu::always_inline]] inline void pack_panel(const Product& product, float* __restrict panel) {
  const int64_t step = product.b.transposed ? product.b.pitch : 1;
  for (int64_t k = 0; k < product.size.depth; ++k, panel += width) {
    const float* from = product.b.from(k, 0).data;
    if (product.size.columns == width && step == 1) {
      std::memcpy(panel, from, width * sizeof(float));
      continue;
    }
    for (int64_t column = 0; column < width; ++column)
      panel[column] = column < product.size.columns ? from[column * step] : 0;
  }
}

[[gnu::always_inline]] inline void put_sums(const float* sums, int64_t count, bool adds,
                                            float* __restrict to) {
  if (adds) {
    for (int64_t column = 0; column < count; ++column) to[column] += sums[column];
  } else {
    for (int64_t column = 0; column < count; ++column) to[column] = sums[column];
  }
}

/// Up to `rows` rows from `first` on, whose sums stay in registers.
template <int lanes, int vectors, int rows>
[[gnu::always_inline]] inline void multiply_rows(const Product& product, int64_t first,
                                                 MatrixView<const float> panel) {
  if constexpr (rows > 1) {
    if (product.size.rows - first < rows)
      return multiply_rows<lanes, vectors, rows - 1>(product, first, panel);
  }
  using Vector [[gnu::vector_size(lanes * sizeof(float))]] = float;
  constexpr int64_t width = int64_t{lanes} * vectors;
  const MatrixView<const float> a = product.a.from(first, 0);
  const int64_t row_step = a.transposed ? 1 : a.pitch;
  const int64_t depth_step = a.transposed ? a.pitch : 1;
  Vector sums[rows][vectors] =
      {};  // NOLINT(modernize-avoid-c-arrays): a template would drop the vector size.
  for (int64_t k = 0; k < product.size.depth; ++k) {
#pragma GCC unroll 8
    for (int row = 0; row < rows; ++row) {
#pragma GCC unroll 4
      for (int64_t v = 0; v < vectors; ++v) {
        Vector weights;
        std::memcpy(&weights, panel.data + k * panel.pitch + v * lanes, sizeof weights);
        sums[row][v] += a.data[row * row_step + k * depth_step] * weights;
      }
    }
  }
#pragma GCC unroll 8
  for (int row = 0; row < rows; ++row) {
    std::array<float, width> values;
#pragma GCC unroll 4
    for (int64_t v = 0; v < vectors; ++v) std::memcpy(&values[v * lanes], &sums[row][v], sizeof(Vector));
    float* to = product.out.from(first + row, 0).data;
    // With a constant count, the common case needs no loop.
    if (product.size.columns == width) {
      put_sums(values.data(), width, product.adds, to);
    } else {
      put_sums(values.data(), product.size.columns, product.adds, to);
    }
  }
}

/// For a `b` that fits a panel of so many vectors.
template <int lanes, int vectors>
[[gnu::always_inline]] inline void multiply_by_panel(const Product& product, float* panel) {
  if constexpr (vectors > 1) {
    if (product.size.columns <= int64_t{lanes} * (vectors - 1))
      return multiply_by_panel<lanes, vectors - 1>(product, panel);
  }
  constexpr int width = lanes * vectors;
  // For a single tile, `b` is read once either way.
  const bool reads_in_place =
      product.size.rows <= tile_height && product.size.columns == width && !product.b.transposed;
  if (!reads_in_place) pack_panel<width>(product, panel);
  const MatrixView<const float> b = reads_in_place ? product.b : MatrixView<const float>{panel, width};
  for (int64_t row = 0; row < product.size.rows; row += tile_height)
    multiply_rows<lanes, vectors, tile_height>(product, row, b);
}

/// The processor must have registers for `tile_height` times so many vectors of `lanes` floats, and a few
/// more.
template <int lanes, int vectors>
[[gnu::always_inline]] inline void multiply_in_panels(const Product& whole) {
  constexpr int64_t width = int64_t{lanes} * vectors;
  alignas(lanes * sizeof(float)) std::array<float, panel_depth * width> panel;
  const auto [rows, columns, depth] = whole.size;
  for (int64_t row = 0; row < rows; row += rows_at_once) {
    for (int64_t k = 0; k < depth; k += panel_depth) {
      for (int64_t column = 0; column < columns; column += width) {
        const ProductSize size{std::min(rows_at_once, rows - row), std::min(width, columns - column),
                               std::min(panel_depth, depth - k)};
        multiply_by_panel<lanes, vectors>(
            {size, whole.a.from(row, k), whole.b.from(k, column), whole.out.from(row, column), k > 0},
            panel.data());
      }
    }
  }
}

#ifdef __x86_64__
[[gnu::target("avx512f,fma")]] void multiply_with_avx512(const Product& product) {
  multiply_in_panels<16, 4>(product);
}

[[gnu::target("avx2,fma")]] void multiply_with_avx2(const Product& product) {
  multiply_in_panels<8, 2>(product);
}
#endif

}  // namespace

void fused_gemm(ProductSize size, MatrixView<const float> a, MatrixView<const float> b,
                MatrixView<float> out) {
  const Product product{size, a, b, out};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return multiply_with_avx512(product);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return multiply_with_avx2(product);
#endif
  multiply_in_panels<4, 2>(product);
}

}  // namespace graft::numeric
