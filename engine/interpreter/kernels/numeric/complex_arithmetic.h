#pragma once

#include "engine/interpreter/kernel.h"

namespace graft::numeric {

/// The same kernel, which also takes complex operands if its op is among those that are supported for them.
Kernel with_complex_operands(Kernel kernel);

/// Whether a complex product has an infinite or a NaN part depends on the element's position in TensorFlow,
/// whose vector and scalar code differ there. Throws Unsupported.
void refuse_complex_infinity(const Tensor& tensor);

}  // namespace graft::numeric
