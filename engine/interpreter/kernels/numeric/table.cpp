#include "engine/interpreter/kernels/numeric/table.h"

#include <utility>

#include "engine/interpreter/kernels/families.h"

namespace graft {

std::vector<Kernel> numeric_kernels() {
  std::vector<Kernel> kernels;
  for (const auto family : {
           numeric::unary_kernels,
           numeric::binary_kernels,
           numeric::comparison_kernels,
           numeric::selection_kernels,
           numeric::cast_kernels,
           numeric::reduction_kernels,
           numeric::softmax_kernels,
           numeric::matmul_kernels,
           numeric::einsum_kernels,
           numeric::convolution_kernels,
           numeric::pooling_kernels,
           numeric::normalization_kernels,
       }) {
    for (Kernel& kernel : family()) kernels.push_back(std::move(kernel));
  }
  return kernels;
}

}  // namespace graft
