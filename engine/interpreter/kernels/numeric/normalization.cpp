#include "engine/interpreter/kernels/numeric/normalization.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "engine/interpreter/kernels/numeric/elementwise.h"
#include "engine/interpreter/kernels/numeric/reduction.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/interpreter/kernels/numeric/window.h"

namespace graft::numeric {
namespace {

template <typename T>
GRAFT_VECTORIZED void shift_and_scale(const AroundAxis& view, const T* x, const T* mean, const T* factor,
                                      const T* offset, T* __restrict y) {
  const int64_t channels = view.length;
  const int64_t inner = view.inner;
  for (int64_t outer = 0; outer < view.outer; ++outer, x += channels * inner, y += channels * inner) {
    if (inner == 1) {
      for (int64_t c = 0; c < channels; ++c) y[c] = (x[c] - mean[c]) * factor[c] + offset[c];
      continue;
    }
    for (int64_t c = 0; c < channels; ++c) {
      for (int64_t i = c * inner; i < (c + 1) * inner; ++i) y[i] = (x[i] - mean[c]) * factor[c] + offset[c];
    }
  }
}

Tensor scaled(const Tensor& x, float factor) { return multiply(x, Tensor::scalar(factor)); }

/// Each channel's mean and variance over `count` elements.
std::pair<Tensor, Tensor> channel_moments(const Tensor& x, int axis, int64_t count) {
  Dims kept(x.rank(), 1);
  kept[axis] = x.dim(axis);
  const Tensor divisor = Tensor::scalar(static_cast<float>(count));
  const Tensor mean = divide(reduce(Reduction::sum, x, kept), divisor);
  const Tensor centered = add(x, scaled(mean, -1));
  const Tensor variance = divide(reduce(Reduction::sum, multiply(centered, centered), kept), divisor);
  return {mean.reshaped({x.dim(axis)}), variance.reshaped({x.dim(axis)})};
}

Tensor moving_average(const Tensor& old, const Tensor& fresh, float weight) {
  if (weight == 1) return fresh;
  expect_dims(old, fresh.dims(), "a running statistic");
  return add(scaled(old, 1 - weight), scaled(fresh, weight));
}

int batch_norm_axis(const Node& node, int rank) {
  if (rank != 4 && rank != 5) fail("x must have rank 4 or 5, not {}", rank);
  return has_channels_first(node) ? 1 : rank - 1;
}

/// The outputs are y, the running mean and variance, then those of the batch, which are kept for the
/// gradient.
Tensors fused_batch_norm(const KernelCall& call) {
  const Tensor& x = call.input(0);
  const int axis = batch_norm_axis(call.node, x.rank());
  BatchNormParameters parameters{call.input(1), call.input(2), call.input(3), call.input(4)};
  Tensor running_mean = parameters.mean;
  Tensor running_variance = parameters.variance;
  if (call.attr("is_training").boolean()) {
    const int64_t count = x.size() == 0 ? 0 : x.size() / x.dim(axis);
    std::tie(parameters.mean, parameters.variance) = channel_moments(x, axis, count);
    const float unbias = static_cast<float>(count) / static_cast<float>(std::max<int64_t>(1, count - 1));
    const float weight = call.attr("exponential_avg_factor").real();
    running_mean = moving_average(running_mean, parameters.mean, weight);
    running_variance = moving_average(running_variance, scaled(parameters.variance, unbias), weight);
  }
  Tensors outputs{batch_norm(x, axis, parameters, call.attr("epsilon").real()), running_mean,
                  running_variance, parameters.mean, parameters.variance};
  if (call.node.is("FusedBatchNormV3")) outputs.push_back(Tensor::scalar(0.0F));
  return outputs;
}

/// The shapes of the outputs kept for the gradient differ from one device to another.
Facts fused_batch_norm_shapes(const ShapeCall& call) {
  const Shape& x = call.shape(0);
  const std::optional<Shape> channels =
      call.shape(1).merge({x.has_rank() ? x.dim(batch_norm_axis(call.node, x.rank())) : unknown_dim});
  if (!channels) fail("a scale of shape {} does not fit {}", to_string(call.shape(1)), to_string(x));
  return {{.shape = x}, {.shape = *channels}, {.shape = *channels}};
}

Tensors global_batch_norm(const KernelCall& call) {
  const Tensor& x = call.input(0);
  expect_rank(x, 4, "the input");
  const Tensor scale = call.attr("scale_after_normalization").boolean()
                           ? call.input(4)
                           : filled({x.dim(3)}, identity_of(Reduction::product, x.dtype()));
  return {batch_norm(x, 3, {scale, call.input(3), call.input(1), call.input(2)},
                     call.attr("variance_epsilon").real())};
}

Tensors local_response_norm(const KernelCall& call) {
  const Tensor& x = call.input(0);
  expect_rank(x, 4, "the input");
  const int64_t channels = x.dim(3);
  const int64_t radius = std::min(call.attr("depth_radius").integer(), channels);
  if (radius < 0) fail("depth_radius must not be negative");
  const float bias = call.attr("bias").real();
  const float alpha = call.attr("alpha").real();
  const float beta = call.attr("beta").real();
  Tensor y = Tensor::uninitialized(DType::float32, x.dims());
  for (int64_t start = 0; start < x.size(); start += channels) {
    const float* from = &x.values<float>()[start];
    float* to = &y.mutable_values<float>()[start];
    for (int64_t c = 0; c < channels; ++c) {
      float squares = 0;
      const int64_t end = std::min(channels, c + radius + 1);
      for (int64_t near = std::max<int64_t>(0, c - radius); near < end; ++near)
        squares += from[near] * from[near];
      to[c] = from[c] * std::pow(bias + alpha * squares, -beta);
    }
  }
  return {y};
}

}  // namespace

Tensor batch_norm(const Tensor& x, int axis, const BatchNormParameters& parameters, float epsilon) {
  const Dims channels{x.dim(axis)};
  expect_dims(parameters.scale, channels, "the scale");
  expect_dims(parameters.offset, channels, "the offset");
  expect_dims(parameters.mean, channels, "the mean");
  expect_dims(parameters.variance, channels, "the variance");
  Tensor y = Tensor::uninitialized(x.dtype(), x.dims());
  if (y.size() == 0) return y;
  dispatch(FloatTypes{}, x.dtype(), [&]<typename T>() {
    const auto inverse_deviation = [epsilon](T variance) { return 1 / std::sqrt(variance + epsilon); };
    const Tensor factor = multiply(map_elements<T>(parameters.variance, inverse_deviation), parameters.scale);
    const AroundAxis whole(x.dims(), axis);
    const int64_t step = whole.length * whole.inner;
    parallel_stretches(whole.outer, step, [&](int64_t first, int64_t end) {
      AroundAxis part = whole;
      part.outer = end - first;
      shift_and_scale(part, x.values<T>().data() + first * step, parameters.mean.values<T>().data(),
                      factor.values<T>().data(), parameters.offset.values<T>().data(),
                      y.mutable_values<T>().data() + first * step);
    });
  });
  return y;
}

std::vector<Kernel> normalization_kernels() {
  return {
      {"FusedBatchNorm", fused_batch_norm, fused_batch_norm_shapes},
      {"FusedBatchNormV2", fused_batch_norm, fused_batch_norm_shapes},
      {"FusedBatchNormV3", fused_batch_norm, fused_batch_norm_shapes},
      {"BatchNormWithGlobalNormalization", global_batch_norm, like_first_input},
      {"LRN", local_response_norm, like_first_input},
  };
}

}  // namespace graft::numeric
