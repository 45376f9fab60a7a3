#pragma once

#include <vector>

#include "engine/interpreter/kernel.h"

// The built-in kernels. Each file ends in a table with a line for each of its ops: the kernel and its shape
// function. numeric/ does arithmetic, structural/ moves and parses values, and stateful/ uses the session's
// state. Every op here has a line in proto/op_traits.txt, and a test in which TensorFlow judges it.

namespace graft {

/// Arithmetic, reductions, linear algebra, neural-network and image ops.
std::vector<Kernel> numeric_kernels();
/// Ops that move, select or parse elements.
std::vector<Kernel> structural_kernels();
/// Variables, tables, tensor lists and arrays, random draws and assertions.
std::vector<Kernel> stateful_kernels();

}  // namespace graft
