#pragma once

#include <vector>

#include "engine/interpreter/kernel.h"

namespace graft {

/// Arithmetic, reductions, linear algebra, neural-network and image ops.
std::vector<Kernel> numeric_kernels();
/// Ops that move, select or parse elements.
std::vector<Kernel> structural_kernels();
/// Variables, tables, tensor lists and arrays, random draws and assertions.
std::vector<Kernel> stateful_kernels();

}  // namespace graft
