#include "engine/interpreter/kernels/numeric/table.h"

#include <utility>

#include "engine/interpreter/kernels/families.h"
#include "engine/interpreter/kernels/numeric/complex_arithmetic.h"
#include "engine/interpreter/kernels/numeric/subnormals.h"

namespace graft {

std::vector<Kernel> numeric_kernels() {
  std::vector<Kernel> kernels;
  for (const auto family : {
           numeric::unary_kernels,        numeric::binary_kernels,
           numeric::comparison_kernels,   numeric::selection_kernels,
           numeric::cast_kernels,         numeric::reduction_kernels,
           numeric::softmax_kernels,      numeric::matmul_kernels,
           numeric::einsum_kernels,       numeric::convolution_kernels,
           numeric::pooling_kernels,      numeric::normalization_kernels,
           numeric::special_kernels,      numeric::fake_quantization_kernels,
           numeric::quantization_kernels, numeric::suppression_kernels,
           numeric::resize_kernels,       numeric::segment_kernels,
           numeric::counting_kernels,     numeric::ranking_kernels,
           numeric::scan_kernels,         numeric::fused_kernels,
           numeric::complex_kernels,      numeric::spectrum_kernels,
           numeric::audio_kernels,        numeric::recurrent_kernels,
       }) {
    for (Kernel& kernel : family()) {
      kernel = numeric::with_complex_operands(std::move(kernel));
      kernel.compute = [compute = std::move(kernel.compute)](const KernelCall& call) {
        const numeric::FlushSubnormals as_in_tensorflow;
        return compute(call);
      };
      kernels.push_back(std::move(kernel));
    }
  }
  return kernels;
}

}  // namespace graft
