#pragma once

#include "engine/tensor/tensor.h"

namespace graft::numeric {

/// A vector of each, with one element per channel.
struct BatchNormParameters {
  Tensor scale;
  Tensor offset;
  Tensor mean;
  Tensor variance;
};

/// (x - mean) * scale / sqrt(variance + epsilon) + offset, with the channels along `axis`.
Tensor batch_norm(const Tensor& x, int axis, const BatchNormParameters& parameters, float epsilon);

}  // namespace graft::numeric
