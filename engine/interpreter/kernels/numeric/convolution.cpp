#include "engine/interpreter/kernels/numeric/convolution.h"

#include <algorithm>

#include "engine/base/parallel.h"
#include "engine/interpreter/kernels/numeric/arithmetic.h"
#include "engine/interpreter/kernels/numeric/gemm.h"
#include "engine/interpreter/kernels/numeric/strided.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/interpreter/kernels/numeric/window.h"
#include "engine/tensor/convert.h"

namespace graft::numeric {
namespace {

/// `image` has its channels last; `filter` is [spatial dimensions..., in, out].
Window filter_window(const Node& node, const Dims& image, const Dims& filter) {
  const int rank = static_cast<int>(image.size());
  return {node, spatial_part(image), slice(filter, 0, rank - 2), spatial_attr(node, "strides", rank),
          spatial_attr(node, "dilations", rank)};
}

/// The channels must fall into groups of the filter's depth, each with as many outputs.
void expect_groups(const Dims& filter, int64_t channels) {
  const int64_t depth = filter[filter.size() - 2];
  if (depth == 0 || channels == 0 || channels % depth != 0 || filter.back() % (channels / depth) != 0)
    fail("a filter of shape {} does not fit {} input channels", to_string(filter), channels);
}

/// A convolution as matrix products. For each group of channels, the patch under the window is one row, and
/// the filter is a matrix just as it is stored.
struct PatchProduct {
  PatchProduct(const Window& sliding, const Dims& image, const Dims& filter)
      : window(sliding),
        channels(image.back()),
        group_inputs(filter[filter.size() - 2]),
        outputs(filter.back()) {
    expect_groups(filter, channels);
  }

  int64_t groups() const { return channels / group_inputs; }
  int64_t group_outputs() const { return outputs / groups(); }
  int64_t patch_size() const { return window.taps() * group_inputs; }
  /// Enough patches to be worth a product, yet few enough to stay in the cache.
  int64_t patches_at_once(int64_t pixels) const {
    const int64_t most = std::max<int64_t>(256, (int64_t{1} << 18) / patch_size());
    const int64_t blocks = (pixels + most - 1) / most;
    return (pixels + blocks - 1) / blocks;
  }

  const Window& window;
  int64_t channels;
  int64_t group_inputs;
  int64_t outputs;
};

template <typename T>
void gather_patches(const PatchProduct& plan, const T* image, int64_t first_pixel, int64_t count, T* patch) {
  for (int64_t pixel = first_pixel; pixel < first_pixel + count; ++pixel, patch += plan.patch_size()) {
    if (plan.window.touches_padding(pixel)) std::fill_n(patch, plan.patch_size(), T{0});
    plan.window.for_each_tap(pixel, [&](int64_t tap, int64_t source) {
      std::copy_n(image + source * plan.channels, plan.group_inputs, patch + tap * plan.group_inputs);
    });
  }
}

/// Computes `count` output pixels, from `first` on.
template <typename T>
void convolve_block(const PatchProduct& plan, const T* image, const T* filter, int64_t first, int64_t count,
                    T* out) {
  const bool in_place = plan.window.is_pointwise();
  Tensor buffer = Tensor::uninitialized(dtype_of<T>, {in_place ? 0 : count, plan.patch_size()});
  for (int64_t group = 0; group < plan.groups(); ++group) {
    const T* group_image = image + group * plan.group_inputs;
    if (!in_place) gather_patches(plan, group_image, first, count, buffer.mutable_values<T>().data());
    const auto patches = in_place ? MatrixView<const T>{group_image + first * plan.channels, plan.channels}
                                  : MatrixView<const T>{buffer.values<T>().data(), plan.patch_size()};
    const int64_t column = group * plan.group_outputs();
    gemm<T>({count, plan.group_outputs(), plan.patch_size()}, patches, {filter + column, plan.outputs},
            {out + first * plan.outputs + column, plan.outputs});
  }
}

template <typename T>
void convolve(const PatchProduct& plan, const T* image, const T* filter, int64_t pixels, T* out) {
  const int64_t block = plan.window.is_pointwise() ? pixels : plan.patches_at_once(pixels);
  parallel_for((pixels + block - 1) / block, [&](int64_t index) {
    convolve_block(plan, image, filter, index * block, std::min(block, pixels - index * block), out);
  });
}

/// The transpose of `convolve`: adds each output pixel's share to the patch that it came from.
template <typename T>
void spread_to_patches(const PatchProduct& plan, const T* gradient, const T* filter, int64_t pixels,
                       T* image) {
  const int64_t block = plan.patches_at_once(pixels);
  Tensor buffer = Tensor::uninitialized(dtype_of<T>, {block, plan.patch_size()});
  T* patches = buffer.mutable_values<T>().data();
  for (int64_t first = 0; first < pixels; first += block) {
    const int64_t count = std::min(block, pixels - first);
    for (int64_t group = 0; group < plan.groups(); ++group) {
      const int64_t column = group * plan.group_outputs();
      gemm<T>({count, plan.patch_size(), plan.group_outputs()},
              {gradient + first * plan.outputs + column, plan.outputs}, {filter + column, plan.outputs, true},
              {patches, plan.patch_size()});
      for (int64_t row = 0; row < count; ++row) {
        plan.window.for_each_tap(first + row, [&](int64_t tap, int64_t target) {
          const T* from = patches + row * plan.patch_size() + tap * plan.group_inputs;
          T* __restrict to = image + target * plan.channels + group * plan.group_inputs;
          for (int64_t channel = 0; channel < plan.group_inputs; ++channel) to[channel] += from[channel];
        });
      }
    }
  }
}

/// Where a SAME window skips part of the input, TensorFlow's Conv3D pads by a negative amount unless oneDNN
/// computes it.
void refuse_negative_padding(const KernelCall& call) {
  if (call.attr("padding").text() != "SAME") return;
  const Dims strides = spatial_attr(call.node, "strides", 5);
  for (int axis = 0; axis < 3; ++axis) {
    if (strides[axis] > call.input(1).dim(axis) + 1)
      unsupported("with SAME padding, a stride may exceed the window only by 1");
  }
}

template <int rank>
Tensors convolution(const KernelCall& call) {
  expect_rank(call.input(0), rank, "the input");
  expect_rank(call.input(1), rank, "the filter");
  if (rank == 5) refuse_negative_padding(call);
  const DType dtype = product_type(call.input(0).dtype());
  const Tensor image = cast(to_channels_last(call.node, call.input(0)), dtype);
  const Tensor filter = cast(call.input(1), dtype);
  const Window window = filter_window(call.node, image.dims(), filter.dims());
  const PatchProduct plan(window, image.dims(), filter.dims());
  Tensor out = Tensor::uninitialized(dtype, window.output_dims(image.dim(0), plan.outputs));
  dispatch(ProductTypes{}, dtype, [&]<typename T>() {
    if (out.size() == 0) return;
    convolve(plan, image.values<T>().data(), filter.values<T>().data(), out.size() / plan.outputs,
             out.mutable_values<T>().data());
  });
  return {from_channels_last(call.node, cast(out, call.input(0).dtype()))};
}

Facts filtered_shape(const ShapeCall& call, int rank, int64_t channels) {
  const Dims image = to_channels_last(call.node, dims_at_rank(call.shape(0), rank));
  const Window window = filter_window(call.node, image, dims_at_rank(call.shape(1), rank));
  return shaped(from_channels_last(call.node, window.output_dims(image[0], channels)));
}

template <int rank>
Facts convolution_shape(const ShapeCall& call) {
  const Dims filter = dims_at_rank(call.shape(1), rank);
  const int64_t channels = to_channels_last(call.node, dims_at_rank(call.shape(0), rank)).back();
  if (channels > 0 && Shape(filter).is_fully_known()) expect_groups(filter, channels);
  return filtered_shape(call, rank, filter.back());
}

/// A depthwise filter is an ordinary one with a group for each input channel.
Tensor as_grouped_filter(const Tensor& filter, int64_t channels) {
  if (filter.dim(2) != channels) {
    fail("a filter of shape {} does not fit {} input channels", to_string(filter.dims()), channels);
  }
  return filter.reshaped({filter.dim(0), filter.dim(1), 1, element_count({channels, filter.dim(3)})});
}

/// With the channels last. Conv2DBackpropInput may be given only the height and the width.
Dims transposed_output_dims(const Node& node, const Dims& sizes, const Dims& filter, const Dims& gradient) {
  if (sizes.size() == 2 && filter.size() == 4) return {gradient[0], sizes[0], sizes[1], filter[2]};
  if (sizes.size() != filter.size()) fail("input_sizes must have {} elements", filter.size());
  return to_channels_last(node, sizes);
}

template <int rank>
Tensors transposed_convolution(const KernelCall& call) {
  expect_rank(call.input(0), 1, "input_sizes");
  expect_rank(call.input(1), rank, "the filter");
  expect_rank(call.input(2), rank, "out_backprop");
  const DType dtype = product_type(call.input(1).dtype());
  Tensor filter = cast(call.input(1), dtype);
  const Tensor gradient = cast(to_channels_last(call.node, call.input(2)), dtype);
  Tensor image = Tensor::zeros(
      dtype, transposed_output_dims(call.node, to_integers(call.input(0)), filter.dims(), gradient.dims()));
  if (call.node.is("DepthwiseConv2dNativeBackpropInput")) filter = as_grouped_filter(filter, image.dim(-1));
  const Window window = filter_window(call.node, image.dims(), filter.dims());
  const PatchProduct plan(window, image.dims(), filter.dims());
  expect_dims(call.input(2), from_channels_last(call.node, window.output_dims(image.dim(0), plan.outputs)),
              "out_backprop");
  dispatch(ProductTypes{}, dtype, [&]<typename T>() {
    if (gradient.size() == 0) return;
    spread_to_patches(plan, gradient.values<T>().data(), filter.values<T>().data(),
                      gradient.size() / plan.outputs, image.mutable_values<T>().data());
  });
  return {from_channels_last(call.node, cast(image, call.input(1).dtype()))};
}

template <int rank>
Facts transposed_convolution_shape(const ShapeCall& call) {
  const Dims gradient = dims_at_rank(call.shape(2), rank);
  Dims sizes(known_elements(call.input(0)).value_or(KnownElements(rank)).size());
  for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = known_dim(call.input(0), i);
  const Dims filter = dims_at_rank(call.shape(1), rank);
  Dims dims = transposed_output_dims(call.node, sizes, filter, gradient);
  const int64_t outputs = call.node.is("DepthwiseConv2dNativeBackpropInput") ? unknown_dim : filter.back();
  const Shape expected = filter_window(call.node, dims, filter).output_dims(dims[0], outputs);
  if (!expected.is_compatible_with(to_channels_last(call.node, gradient)))
    fail("out_backprop of shape {} does not fit an input of shape {}", to_string(gradient), to_string(dims));
  dims[0] = std::max(dims[0], gradient[0]);
  return shaped(from_channels_last(call.node, dims));
}

template <typename T>
GRAFT_VECTORIZED void filter_each_channel(const Window& window, const T* image, const T* filter,
                                          int64_t first, int64_t end, int64_t channels, T* out) {
  for (int64_t pixel = first; pixel < end; ++pixel) {
    T* __restrict sums = out + pixel * channels;
    std::fill_n(sums, channels, T{0});
    window.for_each_tap(pixel, [=](int64_t tap, int64_t source) {
      const T* values = image + source * channels;
      const T* weights = filter + tap * channels;
      for (int64_t channel = 0; channel < channels; ++channel)
        sums[channel] += values[channel] * weights[channel];
    });
  }
}

}  // namespace

Tensors compute_conv_2d(const KernelCall& call) { return convolution<4>(call); }
Facts conv_2d_shape(const ShapeCall& call) { return convolution_shape<4>(call); }

Tensors compute_depthwise(const KernelCall& call) {
  expect_rank(call.input(0), 4, "the input");
  expect_rank(call.input(1), 4, "the filter");
  const Tensor image = to_channels_last(call.node, call.input(0));
  const Tensor filter = as_grouped_filter(call.input(1), image.dim(3));
  const Window window = filter_window(call.node, image.dims(), filter.dims());
  // With each input channel repeated once for each of its outputs, channels pair up one to one.
  const Tensor repeated = strided_copy(image, joined(image.dims(), {call.input(1).dim(3)}),
                                       joined(broadcast_strides(image.dims(), 4), {0}));
  Tensor out = Tensor::uninitialized(image.dtype(), window.output_dims(image.dim(0), filter.dim(3)));
  dispatch(FloatTypes{}, image.dtype(), [&]<typename T>() {
    if (out.size() == 0) return;
    parallel_stretches(out.size() / out.dim(3), out.dim(3) * window.taps(), [&](int64_t first, int64_t end) {
      filter_each_channel(window, repeated.values<T>().data(), filter.values<T>().data(), first, end,
                          out.dim(3), out.mutable_values<T>().data());
    });
  });
  return {from_channels_last(call.node, out)};
}

Facts depthwise_shape(const ShapeCall& call) {
  const Shape channels = slice(dims_at_rank(call.shape(1), 4), 2, 4);
  const Shape given{to_channels_last(call.node, dims_at_rank(call.shape(0), 4))[3], unknown_dim};
  if (!channels.is_compatible_with(given))
    fail("a filter of shape {} does not fit {} input channels", to_string(call.shape(1)), given.dim(0));
  return filtered_shape(call, 4, channels.is_fully_known() ? element_count(channels.dims()) : unknown_dim);
}

std::vector<Kernel> convolution_kernels() {
  return {
      {"Conv2D", compute_conv_2d, conv_2d_shape},
      {"Conv3D", convolution<5>, convolution_shape<5>},
      {"DepthwiseConv2dNative", compute_depthwise, depthwise_shape},
      {"Conv2DBackpropInput", transposed_convolution<4>, transposed_convolution_shape<4>},
      {"Conv3DBackpropInputV2", transposed_convolution<5>, transposed_convolution_shape<5>},
      {"DepthwiseConv2dNativeBackpropInput", transposed_convolution<4>, transposed_convolution_shape<4>},
  };
}

}  // namespace graft::numeric
