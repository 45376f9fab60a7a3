#include "engine/interpreter/kernels/numeric/window.h"

#include <limits>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/interpreter/kernels/numeric/operands.h"
#include "engine/interpreter/kernels/numeric/strided.h"

namespace graft::numeric {
namespace {

/// TensorFlow holds these in 32 bits, which also keeps our products of two of them from overflowing.
constexpr int64_t longest_extent = std::numeric_limits<int32_t>::max();

/// Before and after each spatial axis.
Dims explicit_paddings(const Node& node, size_t spatial_rank) {
  const Dims all = node.attr("explicit_paddings").integers();
  const auto out_of_range = [](int64_t padding) { return padding < 0 || padding > longest_extent; };
  if (all.size() != 2 * (spatial_rank + 2) || std::ranges::any_of(all, out_of_range)) {
    fail("explicit_paddings must be {} numbers, none negative", 2 * (spatial_rank + 2));
  }
  const int first = has_channels_first(node) ? 4 : 2;
  Dims spatial = slice(all, first, first + 2 * static_cast<int>(spatial_rank));
  if (std::ranges::count(all, 0) != std::ranges::count(spatial, 0) + 4) {
    fail("the batch and the channels cannot be padded");
  }
  return spatial;
}

void pad_to_same_size(WindowAxis& axis) {
  axis.output = (axis.input + axis.stride - 1) / axis.stride;
  const int64_t reach = (axis.output - 1) * axis.stride + (axis.size - 1) * axis.dilation + 1;
  axis.padding_before = std::max<int64_t>(0, reach - axis.input) / 2;
}

void pad_by(WindowAxis& axis, int64_t before, int64_t after) {
  const int64_t span = (axis.size - 1) * axis.dilation + 1;
  axis.padding_before = before;
  axis.output = (axis.input + before + after - span + axis.stride) / axis.stride;
  if (axis.output < 0) fail("a window of {} does not fit an input of {}", span, axis.input + before + after);
}

}  // namespace

bool has_channels_first(const Node& node) {
  if (node.op->find_attr("data_format") == nullptr) return false;
  const std::string& format = node.attr("data_format").text();
  if (format == "NCHW" || format == "NCDHW") return true;
  if (format == "NHWC" || format == "NDHWC") return false;
  unsupported("data format {} is not supported", printable(format));
}

Dims to_channels_last(const Node& node, Dims dims) {
  if (has_channels_first(node)) std::rotate(dims.begin() + 1, dims.begin() + 2, dims.end());
  return dims;
}

Dims from_channels_last(const Node& node, Dims dims) {
  if (has_channels_first(node)) std::rotate(dims.begin() + 1, dims.end() - 1, dims.end());
  return dims;
}

Tensor to_channels_last(const Node& node, const Tensor& tensor) {
  return has_channels_first(node) ? moved_axis(tensor, 1, tensor.rank() - 1) : tensor;
}

Tensor from_channels_last(const Node& node, const Tensor& tensor) {
  return has_channels_first(node) ? moved_axis(tensor, tensor.rank() - 1, 1) : tensor;
}

Dims per_axis(const Node& node, Dims list, int rank, std::string_view role) {
  const auto out_of_range = [](int64_t entry) { return entry < 1 || entry > longest_extent; };
  if (std::ssize(list) != rank || std::ranges::any_of(list, out_of_range)) {
    fail("{} must be {} positive numbers", role, rank);
  }
  return to_channels_last(node, std::move(list));
}

Dims spatial_part(const Dims& dims) { return slice(dims, 1, static_cast<int>(dims.size()) - 1); }

Dims spatial_attr(const Node& node, std::string_view name, int rank) {
  const Dims list = per_axis(node, node.attr(name).integers(), rank, name);
  if (list.front() != 1 || list.back() != 1) fail("{} must be 1 for the batch and the channels", name);
  return spatial_part(list);
}

Window::Window(const Node& node, const Dims& input, const Dims& size, const Dims& strides,
               const Dims& dilations)
    : spatial_rank_(input.size()) {
  const std::string& padding = node.attr("padding").text();
  if (padding != "SAME" && padding != "VALID" && padding != "EXPLICIT")
    fail("unknown padding {}", printable(padding));
  const Dims paddings =
      padding == "EXPLICIT" ? explicit_paddings(node, spatial_rank_) : Dims(2 * spatial_rank_, 0);
  if (Shape(size).is_fully_known() && element_count(size) > longest_extent)
    unsupported("the window is too large");
  for (size_t i = 0; i < spatial_rank_; ++i) {
    WindowAxis& axis = axes_[axes_.size() - spatial_rank_ + i];
    axis = {input[i], size[i], strides[i], dilations[i], 0, unknown_dim};
    if (axis.size == 0) fail("the window is empty");
    if (axis.input > longest_extent || axis.size > longest_extent) fail("a spatial dimension is too large");
    if (axis.input == unknown_dim) continue;
    if (padding == "SAME") {
      pad_to_same_size(axis);
    } else if (axis.size != unknown_dim) {
      pad_by(axis, paddings[2 * i], paddings[2 * i + 1]);
    }
  }
}

Dims Window::output_dims(int64_t batch, int64_t channels) const {
  Dims dims{batch};
  for (size_t i = axes_.size() - spatial_rank_; i < axes_.size(); ++i) dims.push_back(axes_[i].output);
  dims.push_back(channels);
  return dims;
}

bool Window::is_pointwise() const {
  return std::ranges::all_of(axes_, [](const WindowAxis& axis) {
    return axis.size == 1 && axis.stride == 1 && axis.output == axis.input;
  });
}

bool Window::touches_padding(int64_t output_pixel) const {
  const Placement at = place(output_pixel);
  for (size_t i = 0; i < axes_.size(); ++i) {
    if (at.first[i] > 0 || at.end[i] < axes_[i].size) return true;
  }
  return false;
}

Window::Placement Window::place(int64_t output_pixel) const {
  Placement at{.image = output_pixel, .origin = {}, .first = {}, .end = {1, 1, 1}};
  for (size_t i = axes_.size(); i-- > axes_.size() - spatial_rank_;) {
    const WindowAxis& axis = axes_[i];
    at.origin[i] = axis.origin(at.image % axis.output);
    at.first[i] = axis.first_tap(at.origin[i]);
    at.end[i] = axis.end_tap(at.origin[i]);
    at.image /= axis.output;
  }
  return at;
}

}  // namespace graft::numeric
