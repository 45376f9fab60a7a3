#include "engine/interpreter/kernels/numeric/gemm.h"

#include <dlfcn.h>
#include <oneapi/dnnl/dnnl.h>

#include <algorithm>
#include <string>
#include <vector>

#include "engine/interpreter/kernels/numeric/arithmetic.h"

namespace graft::numeric {
namespace {

/// Multiplications below which a plain loop beats a call into oneDNN.
constexpr double least_library_work = 1 << 17;

/// Loaded on first use: linking it would add 3 ms to the start of every command. Null when it is missing.
decltype(&dnnl_sgemm) library_sgemm() {
  static const auto function = [] {
    const std::string name = "libdnnl.so." + std::to_string(DNNL_VERSION_MAJOR);
    void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
    return reinterpret_cast<decltype(&dnnl_sgemm)>(library != nullptr ? dlsym(library, "dnnl_sgemm")
                                                                      : nullptr);
  }();
  return function;
}

bool library_gemm(ProductSize size, MatrixView<const float> a, MatrixView<const float> b,
                  MatrixView<float> out) {
  const double work = static_cast<double>(size.rows * size.columns) * static_cast<double>(size.depth);
  if (work < least_library_work || library_sgemm() == nullptr) return false;
  return library_sgemm()(a.transposed ? 'T' : 'N', b.transposed ? 'T' : 'N', size.rows, size.columns,
                         size.depth, 1, a.data, a.pitch, b.data, b.pitch, 0, out.data,
                         out.pitch) == dnnl_success;
}

/// Each result is summed in the order of the depth. `b` is not transposed.
template <typename T>
GRAFT_VECTORIZED void plain_gemm(ProductSize size, MatrixView<const T> a, MatrixView<const T> b,
                                 MatrixView<T> out) {
  for (int64_t row = 0; row < size.rows; ++row) {
    T* __restrict sums = out.data + row * out.pitch;
    std::fill_n(sums, size.columns, T{0});
    for (int64_t k = 0; k < size.depth; ++k) {
      const T factor = a.data[a.transposed ? k * a.pitch + row : row * a.pitch + k];
      const T* terms = b.data + k * b.pitch;
      for (int64_t column = 0; column < size.columns; ++column) sums[column] += factor * terms[column];
    }
  }
}

}  // namespace

template <typename T>
void gemm(ProductSize size, MatrixView<const T> a, MatrixView<const T> b, MatrixView<T> out) {
  if (size.rows == 0 || size.columns == 0) return;
  if constexpr (std::is_same_v<T, float>) {
    if (library_gemm(size, a, b, out)) return;
  }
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
  plain_gemm(size, a, b, out);
}

template void gemm(ProductSize, MatrixView<const float>, MatrixView<const float>, MatrixView<float>);
template void gemm(ProductSize, MatrixView<const double>, MatrixView<const double>, MatrixView<double>);
template void gemm(ProductSize, MatrixView<const uint64_t>, MatrixView<const uint64_t>, MatrixView<uint64_t>);

}  // namespace graft::numeric
