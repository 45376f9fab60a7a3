#pragma once

#include <vector>

#include "engine/interpreter/kernel.h"

// A structural op states its checks and its result's shape once, in a rule over partly known inputs.
// Shape inference runs the rule on what it knows. The kernel runs it on the real inputs first, so the
// code that moves the elements may rely on all that the rule checks.

namespace graft::structural {

using Shapes = std::vector<Shape>;
using Kernels = std::vector<Kernel>;

/// For an op with one output, whose dimensions the rule settles.
Kernel shaped(const char* op, Shape (*rule)(const ShapeCall&),
              Tensor (*produce)(const KernelCall&, const Dims& result));
/// For an op with several outputs, whose dimensions the rule settles.
Kernel shaped(const char* op, Shapes (*rule)(const ShapeCall&),
              Tensors (*produce)(const KernelCall&, const Shapes& results));
/// For an op whose dimensions depend on its data.
Kernel checked(const char* op, Shapes (*rule)(const ShapeCall&), Tensors (*compute)(const KernelCall&));

/// Which inputs hold the elements that an op moves; the others say where to.
enum class Moved { first, last, all, all_but_first, all_but_last };
/// Lets shape inference follow the known elements of short integer vectors through the op.
Kernel carrying_elements(Moved moved, Kernel kernel);

/// The rule of an op whose result has the shape of its first input.
Shape shape_of_first(const ShapeCall& call);

Kernels measuring_kernels();
Kernels reshaping_kernels();
Kernels filling_kernels();
Kernels joining_kernels();
Kernels slicing_kernels();
Kernels rearranging_kernels();
Kernels padding_kernels();
Kernels gathering_kernels();
Kernels spatial_kernels();
Kernels scattering_kernels();
Kernels searching_kernels();
Kernels diagonal_kernels();
Kernels sparse_kernels();
Kernels ragged_kernels();
Kernels hashing_kernels();
Kernels text_editing_kernels();
Kernels text_splitting_kernels();
Kernels text_conversion_kernels();
Kernels example_kernels();
Kernels sequence_example_kernels();
Kernels set_kernels();
Kernels wav_kernels();
Kernels decoding_kernels();

}  // namespace graft::structural
