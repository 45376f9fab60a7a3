#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "engine/interpreter/kernels/numeric/operands.h"

namespace graft::numeric {

struct Interval {
  float low;
  float high;

  float width() const { return high - low; }
  float clamp(float x) const { return std::max(std::min(x, high), low); }
};

/// The node's `axis` attribute; nothing when one range serves the whole tensor.
std::optional<int> quantized_axis(const KernelCall& call);
/// The ranges in inputs 1 and 2: one for each slice of input 0 along the axis.
std::vector<Interval> given_ranges(const KernelCall& call, std::optional<int> axis);

/// Maps each element of a float32 tensor by the function for its slice along the axis.
template <typename Function>
Tensor map_by_slice(const Tensor& x, std::optional<int> axis, const std::vector<Function>& functions) {
  Tensor y = Tensor::uninitialized(DType::float32, x.dims());
  const int64_t length = axis ? AroundAxis(x.dims(), *axis).inner : x.size();
  const float* from = x.values<float>().data();
  float* to = y.mutable_values<float>().data();
  for (int64_t run = 0; run * length < x.size(); ++run) {
    const Function function = functions[run % functions.size()];
    for (int64_t i = run * length; i < (run + 1) * length; ++i) to[i] = function(from[i]);
  }
  return y;
}

}  // namespace graft::numeric
