#pragma once

#include "engine/interpreter/kernels/numeric/operands.h"

namespace graft::numeric {

/// Conv2D and DepthwiseConv2dNative, on the first two inputs of any node that has their attributes.
Tensors compute_conv_2d(const KernelCall& call);
Facts conv_2d_shape(const ShapeCall& call);
Tensors compute_depthwise(const KernelCall& call);
Facts depthwise_shape(const ShapeCall& call);

}  // namespace graft::numeric
