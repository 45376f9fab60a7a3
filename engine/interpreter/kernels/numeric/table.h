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

}  // namespace graft::numeric
