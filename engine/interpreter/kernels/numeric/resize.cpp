#include <algorithm>
#include <array>
#include <cmath>

#include "engine/base/error.h"
#include "engine/base/parallel.h"
#include "engine/interpreter/kernels/numeric/operands.h"
#include "engine/interpreter/kernels/numeric/resampling.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/tensor/convert.h"

namespace graft::numeric {
namespace {

/// Far above real use. It bounds the tables of taps, and leaves float32 some bits for positions within a
/// pixel.
constexpr int64_t longest_side = int64_t{1} << 20;

bool has_flag(const Node& node, std::string_view name) {
  return node.op->find_attr(name) != nullptr && node.attr(name).boolean();
}

/// The height and the width of the images, each with its new length.
std::array<ResizedAxis, 2> resized_axes(const Node& node, const Tensor& images, const Tensor& size) {
  expect_rank(images, 4, "the images");
  expect_dims(size, {2}, "the size");
  const bool corners = has_flag(node, "align_corners");
  const bool centers = has_flag(node, "half_pixel_centers");
  if (corners && centers) fail("align_corners and half_pixel_centers exclude each other");
  const Dims sides = to_integers(size);
  if (std::min({sides[0], sides[1], images.dim(1), images.dim(2), images.dim(3)}) <= 0) {
    fail("cannot resize {} to {} by {}", describe_type(images), sides[0], sides[1]);
  }
  if (std::max({sides[0], sides[1], images.dim(1), images.dim(2)}) > longest_side)
    unsupported("the image is too large");
  return {{{images.dim(1), sides[0], corners, centers}, {images.dim(2), sides[1], corners, centers}}};
}

Facts resized_shape(const ShapeCall& call) {
  const Dims images = dims_at_rank(call.shape(0), 4);
  return shaped({images[0], known_dim(call.input(1), 0), known_dim(call.input(1), 1), images[3]});
}

Tensors resize_nearest(const KernelCall& call) {
  const Tensor& images = call.input(0);
  const auto [height, width] = resized_axes(call.node, images, call.input(1));
  const int64_t channels = images.dim(3);
  Tensor out = Tensor::uninitialized(images.dtype(), {images.dim(0), height.output, width.output, channels});
  for (int64_t row = 0; row < images.dim(0) * height.output; ++row) {
    const int64_t source_row =
        row / height.output * height.input + nearest_pixel(height, row % height.output);
    for (int64_t x = 0; x < width.output; ++x) {
      copy_elements(images, (source_row * width.input + nearest_pixel(width, x)) * channels, out,
                    (row * width.output + x) * channels, channels);
    }
  }
  return {out};
}

/// The rows of all the images count on from one to the next, and are written in parallel.
template <typename Write>
void for_each_row(Tensor& images, const Write& write) {
  const int64_t row_size = images.dim(2) * images.dim(3);
  float* to = images.mutable_values<float>().data();
  parallel_stretches(images.dim(0) * images.dim(1), row_size, [&](int64_t first, int64_t end) {
    for (int64_t row = first; row < end; ++row) write(row, to + row * row_size);
  });
}

Tensors resize_bilinear(const KernelCall& call) {
  const Tensor images = cast(call.input(0), DType::float32);
  const std::array<ResizedAxis, 2> axes = resized_axes(call.node, images, call.input(1));
  const ResizedAxis& height = axes[0];
  const ResizedAxis& width = axes[1];
  if (height.output == height.input && width.output == width.input) return {images};
  const int64_t channels = images.dim(3);
  Tensor out = Tensor::uninitialized(DType::float32, {images.dim(0), height.output, width.output, channels});
  for_each_row(out, [&](int64_t row, float* to) {
    const float* image = &images.values<float>()[row / height.output * height.input * width.input * channels];
    const Between y = between_pixels(height.position(row % height.output), height.input);
    for (int64_t x = 0; x < width.output; ++x, to += channels) {
      interpolate(image, width.input, channels, y, between_pixels(width.position(x), width.input), to);
    }
  });
  return {out};
}

template <typename Axis>
std::vector<Taps> taps_along(const Axis& axis, int64_t length, Taps (*taps_of)(const Axis&, int64_t)) {
  std::vector<Taps> pixels(length);
  for (int64_t pixel = 0; pixel < length; ++pixel) pixels[pixel] = taps_of(axis, pixel);
  return pixels;
}

template <Taps (*taps_of)(const ResizedAxis&, int64_t)>
Tensors resize_separably(const KernelCall& call) {
  const auto [height, width] = resized_axes(call.node, call.input(0), call.input(1));
  const Tensor rows =
      resampled(cast(call.input(0), DType::float32), 1, taps_along(height, height.output, taps_of));
  return {resampled(rows, 2, taps_along(width, width.output, taps_of))};
}

Tensors scale_and_translate(const KernelCall& call) {
  const std::array<ResizedAxis, 2> axes = resized_axes(call.node, call.input(0), call.input(1));
  expect_dims(call.input(2), {2}, "the scale");
  expect_dims(call.input(3), {2}, "the translation");
  Tensor images = cast(call.input(0), DType::float32);
  for (int i = 0; i < 2; ++i) {
    const ScaledAxis axis{axes[i].input, call.input(2).values<float>()[i], call.input(3).values<float>()[i],
                          call.attr("kernel_type").text(), call.attr("antialias").boolean()};
    if (!(axis.scale > 0)) fail("the scale must be positive");
    images = resampled(images, i + 1, taps_along(axis, axes[i].output, scaled_taps));
  }
  return {images};
}

/// Where a pixel of a crop lies in the image, for a box from `begin` to `end` in [0, 1]. Nothing if outside.
std::optional<Between> crop_position(const ResizedAxis& axis, float begin, float end, int64_t pixel,
                                     bool nearest) {
  const auto last = static_cast<float>(axis.input - 1);
  const float position = axis.output > 1
                             ? begin * last + static_cast<float>(pixel) *
                                                  ((end - begin) * last / static_cast<float>(axis.output - 1))
                             : (begin + end) / 2 * last;
  if (!(position >= 0 && position <= last)) return std::nullopt;
  return between_pixels(nearest ? std::round(position) : position, axis.input);
}

Tensors crop_and_resize(const KernelCall& call) {
  const Tensor images = cast(call.input(0), DType::float32);
  const std::array<ResizedAxis, 2> axes = resized_axes(call.node, images, call.input(3));
  const ResizedAxis& height = axes[0];
  const ResizedAxis& width = axes[1];
  const std::vector<int64_t> sources = to_integers(call.input(2));
  if (call.input(1).size() > 0 || !sources.empty())
    expect_dims(call.input(1), {std::ssize(sources), 4}, "the boxes");
  const bool nearest = call.attr("method").text() == "nearest";
  const int64_t channels = images.dim(3);
  Tensor crops = filled({std::ssize(sources), height.output, width.output, channels},
                        Tensor::scalar(call.attr("extrapolation_value").real()));
  for (const int64_t source : sources) {
    if (source < 0 || source >= images.dim(0)) fail("box index {} is outside [0, {})", source, images.dim(0));
  }
  for_each_row(crops, [&](int64_t row, float* to) {
    const int64_t source = sources[row / height.output];
    const float* image = &images.values<float>()[source * height.input * width.input * channels];
    const float* box = &call.input(1).values<float>()[row / height.output * 4];
    const std::optional<Between> y = crop_position(height, box[0], box[2], row % height.output, nearest);
    for (int64_t column = 0; column < width.output; ++column, to += channels) {
      const std::optional<Between> x = crop_position(width, box[1], box[3], column, nearest);
      if (!y || !x) continue;
      if (nearest) {
        std::copy_n(image + (y->low * width.input + x->low) * channels, channels, to);
      } else {
        interpolate(image, width.input, channels, *y, *x, to);
      }
    }
  });
  return {crops};
}

Facts crops_shape(const ShapeCall& call) {
  return shaped({dims_at_rank(call.shape(1), 2)[0], known_dim(call.input(3), 0), known_dim(call.input(3), 1),
                 dims_at_rank(call.shape(0), 4)[3]});
}

}  // namespace

std::vector<Kernel> resize_kernels() {
  return {
      {"ResizeNearestNeighbor", resize_nearest, resized_shape, Kernel::ShortFloats::untouched},
      {"ResizeBilinear", resize_bilinear, resized_shape},
      {"ResizeBicubic", resize_separably<bicubic_taps>, resized_shape},
      {"ResizeArea", resize_separably<area_taps>, resized_shape},
      {"ScaleAndTranslate", scale_and_translate, resized_shape},
      {"CropAndResize", crop_and_resize, crops_shape},
  };
}

}  // namespace graft::numeric
