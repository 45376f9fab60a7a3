#pragma once

#include <vector>

#include "engine/interpreter/kernel.h"

namespace graft::numeric {

std::vector<Kernel> unary_kernels();
std::vector<Kernel> binary_kernels();
std::vector<Kernel> comparison_kernels();
std::vector<Kernel> selection_kernels();
std::vector<Kernel> cast_kernels();
std::vector<Kernel> reduction_kernels();
std::vector<Kernel> softmax_kernels();
std::vector<Kernel> matmul_kernels();
std::vector<Kernel> einsum_kernels();
std::vector<Kernel> convolution_kernels();
std::vector<Kernel> pooling_kernels();
std::vector<Kernel> normalization_kernels();
std::vector<Kernel> special_kernels();
std::vector<Kernel> fake_quantization_kernels();
std::vector<Kernel> quantization_kernels();
std::vector<Kernel> suppression_kernels();
std::vector<Kernel> resize_kernels();
std::vector<Kernel> segment_kernels();
std::vector<Kernel> counting_kernels();
std::vector<Kernel> ranking_kernels();
std::vector<Kernel> scan_kernels();
std::vector<Kernel> fused_kernels();
std::vector<Kernel> complex_kernels();
std::vector<Kernel> spectrum_kernels();
std::vector<Kernel> audio_kernels();
std::vector<Kernel> recurrent_kernels();

}  // namespace graft::numeric
