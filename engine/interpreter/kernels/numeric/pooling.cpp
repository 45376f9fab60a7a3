#include <algorithm>

#include "engine/base/parallel.h"
#include "engine/interpreter/kernels/numeric/arithmetic.h"
#include "engine/interpreter/kernels/numeric/operands.h"
#include "engine/interpreter/kernels/numeric/reduction.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/interpreter/kernels/numeric/window.h"
#include "engine/tensor/convert.h"

namespace graft::numeric {
namespace {

/// A pool's window size and strides, with the channels last.
struct Pool {
  Pool(const Node& node, int rank, const Dims& ksize, const Dims& steps)
      : size(per_axis(node, ksize, rank, "ksize")), strides(per_axis(node, steps, rank, "strides")) {
    if (size[0] != 1 || strides[0] != 1) unsupported("pooling across the batch is not supported");
    const Dims ones(rank - 2, 1);
    const bool only_channels = spatial_part(size) == ones && spatial_part(strides) == ones;
    if (size.back() != strides.back() || (across_channels() && !only_channels)) {
      unsupported("a pool across channels must step by its own size, and span one pixel");
    }
  }
  Pool(const Node& node, int rank)
      : Pool(node, rank, node.attr("ksize").integers(), node.attr("strides").integers()) {}

  bool across_channels() const { return size.back() > 1; }
  Window window(const Node& node, const Dims& image) const {
    return {node, spatial_part(image), spatial_part(size), spatial_part(strides), Dims(image.size() - 2, 1)};
  }
  Dims output_dims(const Node& node, const Dims& image) const {
    const int64_t channels = image.back();
    if (channels > 0 && channels % size.back() != 0)
      fail("{} does not divide {} channels", size.back(), channels);
    return window(node, image).output_dims(image[0], channels < 0 ? unknown_dim : channels / size.back());
  }

  Dims size;
  Dims strides;
};

/// Combines each tap's channels into `out`, which holds the starting values.
template <typename T, typename Combine>
void fold_windows(const Window& window, const Tensor& image, Tensor& out, Combine combine) {
  const int64_t channels = image.dim(-1);
  const T* from = image.values<T>().data();
  T* to = out.mutable_values<T>().data();
  if (out.size() == 0) return;
  parallel_stretches(out.size() / channels, channels, [&](int64_t first, int64_t end) {
    for (int64_t pixel = first; pixel < end; ++pixel) {
      window.for_each_tap(pixel, [=](int64_t tap, int64_t source) {
        const T* values = from + source * channels;
        T* __restrict totals = to + pixel * channels;
        for (int64_t c = 0; c < channels; ++c) totals[c] = combine(totals[c], values[c], tap * channels + c);
      });
    }
  });
}

/// As in TensorFlow, the search starts from the least finite value rather than from minus infinity. It passes
/// over NaN.
Tensor lowest_everywhere(const KernelCall& call, const Tensor& image, const Dims& dims) {
  return filled(dims, cast(lowest_of(call.attr("T").dtype()), image.dtype()));
}

Tensors max_pool_with(const KernelCall& call, const Pool& pool) {
  expect_rank(call.input(0), static_cast<int>(pool.size.size()), "the input");
  const Tensor image = widened(to_channels_last(call.node, call.input(0)));
  const Dims dims = pool.output_dims(call.node, image.dims());
  Tensor out;
  if (pool.across_channels()) {
    refuse_nan(image);
    out = reduce(Reduction::greatest, image.reshaped(joined(dims, {pool.size.back()})), joined(dims, {1}));
  } else {
    out = lowest_everywhere(call, image, dims);
    dispatch(Types<float, double, int64_t>{}, image.dtype(), [&]<typename T>() {
      fold_windows<T>(pool.window(call.node, image.dims()), image, out,
                      [](T best, T value, int64_t) { return std::max(best, value); });
    });
  }
  return {from_channels_last(call.node, narrowed(out.reshaped(dims), call.input(0).dtype()))};
}

template <int rank>
Tensors max_pool(const KernelCall& call) {
  return max_pool_with(call, Pool(call.node, rank));
}

Tensors max_pool_by_inputs(const KernelCall& call) {
  return max_pool_with(call, Pool(call.node, 4, to_integers(call.input(1)), to_integers(call.input(2))));
}

/// The padding does not count towards an average.
template <int rank>
Tensors average_pool(const KernelCall& call) {
  expect_rank(call.input(0), rank, "the input");
  const Pool pool(call.node, rank);
  if (pool.across_channels()) unsupported("averaging across channels is not supported");
  const Tensor image = to_channels_last(call.node, call.input(0));
  const Window window = pool.window(call.node, image.dims());
  Tensor out = Tensor::zeros(image.dtype(), pool.output_dims(call.node, image.dims()));
  const int64_t channels = image.dim(-1);
  dispatch(FloatTypes{}, image.dtype(), [&]<typename T>() {
    fold_windows<T>(window, image, out, [](T total, T value, int64_t) { return total + value; });
    for (int64_t pixel = 0; pixel * channels < out.size(); ++pixel) {
      int64_t inside = 0;
      window.for_each_tap(pixel, [&](int64_t, int64_t) { ++inside; });
      for (T& total : out.mutable_values<T>().subspan(pixel * channels, channels))
        total /= static_cast<T>(inside);
    }
  });
  return {from_channels_last(call.node, out)};
}

Facts pooled_shape(const ShapeCall& call, const Pool& pool) {
  const Dims image =
      to_channels_last(call.node, dims_at_rank(call.shape(0), static_cast<int>(pool.size.size())));
  return shaped(from_channels_last(call.node, pool.output_dims(call.node, image)));
}

template <int rank>
Facts pool_shape(const ShapeCall& call) {
  return pooled_shape(call, Pool(call.node, rank));
}

Facts pool_by_inputs_shape(const ShapeCall& call) {
  const Tensor& size = call.input(1).value;
  const Tensor& strides = call.input(2).value;
  if (!size.valid() || !strides.valid()) return shaped(Shape::of_rank(4));
  return pooled_shape(call, Pool(call.node, 4, to_integers(size), to_integers(strides)));
}

Tensors max_pool_with_indices(const KernelCall& call) {
  const Pool pool(call.node, 4);
  if (pool.across_channels()) unsupported("indices of a pool across channels are not supported");
  const Tensor maxima = max_pool_with(call, pool)[0];
  const Tensor image = cast(call.input(0), DType::float64);
  const std::span<const double> values = image.values<double>();
  refuse_nan(image);
  const Window window = pool.window(call.node, image.dims());
  const int64_t channels = image.dim(3);
  const bool counts_batch = call.attr("include_batch_in_index").boolean();
  Tensor indices = Tensor::uninitialized(DType::int64, maxima.dims());
  for (int64_t i = 0; i < indices.size(); ++i) {
    int64_t best = -1;
    window.for_each_tap(i / channels, [&](int64_t, int64_t source) {
      const int64_t index = source * channels + i % channels;
      if (best < 0 || values[index] > values[best]) best = index;
    });
    if (best < 0) fail("a window lies wholly in the padding");
    indices.mutable_values<int64_t>()[i] = counts_batch ? best : best % (image.size() / image.dim(0));
  }
  return {maxima, cast(indices, call.attr("Targmax").dtype())};
}

Facts pool_with_indices_shapes(const ShapeCall& call) { return Facts(2, pool_shape<4>(call)[0]); }

Window dilation_window(const Node& node, const Dims& image, const Dims& filter) {
  return {node, spatial_part(image), slice(filter, 0, 2), spatial_attr(node, "strides", 4),
          spatial_attr(node, "rates", 4)};
}

Tensors morphological_dilation(const KernelCall& call) {
  expect_rank(call.input(0), 4, "the input");
  expect_rank(call.input(1), 3, "the filter");
  const Tensor& image = call.input(0);
  const Tensor& filter = call.input(1);
  expect_dims(filter, {filter.dim(0), filter.dim(1), image.dim(3)}, "the filter");
  const Window window = dilation_window(call.node, image.dims(), filter.dims());
  Tensor out = lowest_everywhere(call, image, window.output_dims(image.dim(0), image.dim(3)));
  dispatch(FloatTypes{}, image.dtype(), [&]<typename T>() {
    const T* weights = filter.values<T>().data();
    fold_windows<T>(window, image, out,
                    [=](T best, T value, int64_t at) { return std::max(best, value + weights[at]); });
  });
  return {out};
}

Facts dilation_shape(const ShapeCall& call) {
  const Dims image = dims_at_rank(call.shape(0), 4);
  return shaped(
      dilation_window(call.node, image, dims_at_rank(call.shape(1), 3)).output_dims(image[0], image[3]));
}

}  // namespace

std::vector<Kernel> pooling_kernels() {
  return {
      {"MaxPool", max_pool<4>, pool_shape<4>},
      {"MaxPool3D", max_pool<5>, pool_shape<5>},
      {"MaxPoolV2", max_pool_by_inputs, pool_by_inputs_shape},
      {"MaxPoolWithArgmax", max_pool_with_indices, pool_with_indices_shapes},
      {"AvgPool", average_pool<4>, pool_shape<4>},
      {"AvgPool3D", average_pool<5>, pool_shape<5>},
      {"Dilation2D", morphological_dilation, dilation_shape},
  };
}

}  // namespace graft::numeric
