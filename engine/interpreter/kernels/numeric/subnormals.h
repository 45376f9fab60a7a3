#pragma once

#include "engine/interpreter/kernel.h"

namespace graft::numeric {

/// The same kernel, with the processor reading and writing subnormal floats as zero while it runs.
/// TensorFlow runs its kernels so, and it shows: there Log(Exp(-100)) is minus infinity.
Compute without_subnormals(Compute compute);

}  // namespace graft::numeric
