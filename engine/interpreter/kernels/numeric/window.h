#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "engine/graph/node.h"

namespace graft::numeric {

/// Whether the node's data_format puts the channels right after the batch. False if it has none.
bool has_channels_first(const Node& node);
/// Kernels compute with the channels last; these convert from and to the node's format.
Dims to_channels_last(const Node& node, Dims dims);
Dims from_channels_last(const Node& node, Dims dims);
Tensor to_channels_last(const Node& node, const Tensor& tensor);
Tensor from_channels_last(const Node& node, const Tensor& tensor);

/// Checks that a list such as `strides` has a positive entry for each axis, and puts the channels last.
Dims per_axis(const Node& node, Dims list, int rank, std::string_view role);
/// The entries for the spatial axes, of a list that has the channels last.
Dims spatial_part(const Dims& dims);
/// The same for an attribute whose entries for the batch and the channels must be 1.
Dims spatial_attr(const Node& node, std::string_view name, int rank);

/// How a window slides along one spatial axis.
struct WindowAxis {
  int64_t input = 1;
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padding_before = 0;
  int64_t output = 1;

  /// Where tap 0 falls for an output position; in the padding if negative.
  int64_t origin(int64_t position) const { return position * stride - padding_before; }
  /// The taps from `first_tap` up to `end_tap` fall inside the input.
  int64_t first_tap(int64_t origin) const { return origin >= 0 ? 0 : (dilation - 1 - origin) / dilation; }
  int64_t end_tap(int64_t origin) const {
    return origin + (size - 1) * dilation < input ? size : (input - origin + dilation - 1) / dilation;
  }
};

/// A window that slides over two or three spatial axes, padded as the node says.
class Window {
 public:
  /// Each list has one entry per spatial axis. An unknown input or size gives an unknown output.
  Window(const Node& node, const Dims& input, const Dims& size, const Dims& strides, const Dims& dilations);

  /// [batch, the output's spatial dimensions..., channels].
  Dims output_dims(int64_t batch, int64_t channels) const;
  int64_t taps() const { return axes_[0].size * axes_[1].size * axes_[2].size; }
  /// Whether each output pixel sees just the input pixel at its own place.
  bool is_pointwise() const;

  /// Calls `visit(tap, input_pixel)` for the taps of an output pixel that fall inside the input. Pixels are
  /// numbered in row-major order across the batch.
  template <typename Visit>
  void for_each_tap(int64_t output_pixel, const Visit& visit) const {
    const Placement at = place(output_pixel);
    const auto& [depth, height, width] = axes_;
    for (int64_t z = at.first[0]; z < at.end[0]; ++z) {
      const int64_t plane = at.image * depth.input + at.origin[0] + z * depth.dilation;
      for (int64_t y = at.first[1]; y < at.end[1]; ++y) {
        const int64_t row = plane * height.input + at.origin[1] + y * height.dilation;
        for (int64_t x = at.first[2]; x < at.end[2]; ++x) {
          visit((z * height.size + y) * width.size + x,
                row * width.input + at.origin[2] + x * width.dilation);
        }
      }
    }
  }
  /// Whether some tap of an output pixel falls in the padding.
  bool touches_padding(int64_t output_pixel) const;

 private:
  struct Placement {
    int64_t image;
    std::array<int64_t, 3> origin;
    std::array<int64_t, 3> first;
    std::array<int64_t, 3> end;
  };
  Placement place(int64_t output_pixel) const;

  /// With two spatial axes, the first of these has length 1.
  std::array<WindowAxis, 3> axes_;
  size_t spatial_rank_;
};

}  // namespace graft::numeric
