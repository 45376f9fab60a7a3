#include <algorithm>

#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/convert.h"

namespace graft::structural {
namespace {

// The ND forms take their blocks as an input; the older forms have square blocks over two axes.
bool has_block_input(const Node& node) { return node.op->name.ends_with("ND"); }

int64_t square_block(const Node& node) {
  const int64_t size = node.attr("block_size").integer();
  if (size < 2) fail("block_size must be 2 or more, not {}", size);
  return size;
}

/// The blocks of a space-to-batch op, and its paddings or crops as (before, after) pairs.
struct Blocking {
  Dims blocks;
  Dims margins;
};

std::optional<Blocking> known_blocking(const ShapeCall& call) {
  std::optional<MaybeIntegers> blocks;
  if (has_block_input(call.node)) {
    blocks = known_vector(call.input(1), "block_shape");
  } else {
    expect_rank(call.shape(0), 4, "input");
    blocks = MaybeIntegers(2, square_block(call.node));
  }
  if (!blocks || !call.shape(0).has_rank()) return std::nullopt;
  expect_min_rank(call.shape(0), std::ssize(*blocks) + 1, "input");
  const TensorFacts& margins = *call.inputs.back();
  const Shape table = same_shape(margins.shape, Dims{std::ssize(*blocks), 2}, "the margins and [blocks, 2]");
  Blocking blocking;
  for (const MaybeInteger& block : *blocks) {
    if (block && *block < 1) fail("a block size must be positive, not {}", *block);
    blocking.blocks.push_back(block.value_or(unknown_dim));
  }
  const MaybeIntegers amounts = *known_elements({.shape = table, .value = margins.value});
  for (const MaybeInteger& amount : amounts) blocking.margins.push_back(as_dim(amount, "paddings and crops"));
  return blocking;
}

Blocking blocking_of(const KernelCall& call) {
  return {has_block_input(call.node) ? to_integers(call.input(1)) : Dims(2, square_block(call.node)),
          to_integers(call.inputs.back())};
}

Shape same_rank(const Shape& shape) { return shape.has_rank() ? Shape::of_rank(shape.rank()) : Shape(); }

Shape space_to_batch_rule(const ShapeCall& call) {
  const std::optional<Blocking> blocking = known_blocking(call);
  if (!blocking) return same_rank(call.shape(0));
  Dims dims = call.shape(0).dims();
  dims[0] = multiply_dims(dims[0], product(blocking->blocks));
  for (size_t i = 0; i < blocking->blocks.size(); ++i) {
    const int64_t margin = add_dims(blocking->margins[2 * i], blocking->margins[2 * i + 1]);
    dims[i + 1] = divide_dim(add_dims(dims[i + 1], margin), blocking->blocks[i], "a padded dimension");
  }
  return dims;
}

Shape batch_to_space_rule(const ShapeCall& call) {
  const std::optional<Blocking> blocking = known_blocking(call);
  if (!blocking) return same_rank(call.shape(0));
  Dims dims = call.shape(0).dims();
  dims[0] = divide_dim(dims[0], product(blocking->blocks), "the batch size");
  for (size_t i = 0; i < blocking->blocks.size(); ++i) {
    const int64_t margin = add_dims(blocking->margins[2 * i], blocking->margins[2 * i + 1]);
    const int64_t whole = multiply_dims(dims[i + 1], blocking->blocks[i]);
    if (whole >= 0 && margin > whole) fail("cannot crop {} from a dimension of {}", margin, whole);
    dims[i + 1] = whole < 0 || margin < 0 ? unknown_dim : whole - margin;
  }
  return dims;
}

/// How a tensor in batch form lies in its uncropped spatial form.
struct SpatialView {
  /// The batch form, with its first axis split into the blocks and the real batch.
  Dims block;
  Layout layout;
  Dims uncropped;
  /// Where the margins end.
  Dims corner;
};

SpatialView spatial_view(const Blocking& blocking, const Dims& batched) {
  SpatialView view{blocking.blocks, {}, batched, Dims(batched.size())};
  view.uncropped[0] /= product(blocking.blocks);
  view.block = joined(joined(view.block, {view.uncropped[0]}), dims_from(batched, 1));
  for (size_t i = 0; i < blocking.blocks.size(); ++i) {
    view.uncropped[i + 1] *= blocking.blocks[i];
    view.corner[i + 1] = blocking.margins[2 * i];
  }
  Dims strides = layout_of(view.uncropped).strides;
  const Dims within_block = dims_between(strides, 1, std::ssize(blocking.blocks) + 1);
  for (size_t i = 0; i < blocking.blocks.size(); ++i) strides[i + 1] *= blocking.blocks[i];
  view.layout.strides = joined(within_block, strides);
  return view;
}

Tensor space_to_batch(const KernelCall& call, const Dims& result) {
  const Tensor& input = call.input(0);
  if (element_count(result) == 0) return Tensor::zeros(input.dtype(), result);
  const SpatialView view = spatial_view(blocking_of(call), result);
  const Tensor whole = padded(input, view.corner, view.uncropped, Tensor::zeros(input.dtype(), {}));
  return extract_block(view.block, whole, view.layout).reshaped(result);
}

Tensor batch_to_space(const KernelCall& call, const Dims& result) {
  const Tensor& input = call.input(0);
  if (element_count(result) == 0) return Tensor::zeros(input.dtype(), result);
  const SpatialView view = spatial_view(blocking_of(call), input.dims());
  Tensor whole = Tensor::uninitialized(input.dtype(), view.uncropped);
  copy_block(view.block, input, layout_of(view.block), whole, view.layout);
  return sliced(whole, view.corner, result);
}

bool has_channels_first(const Node& node) {
  const std::string& format = node.attr("data_format").text();
  if (format != "NHWC" && format != "NCHW") unsupported("data_format {} is not supported", format);
  return format == "NCHW";
}

Shape depth_block_rule(const ShapeCall& call) {
  const bool channels_first = has_channels_first(call.node);
  const int64_t block = square_block(call.node);
  const bool to_depth = call.node.is("SpaceToDepth");
  Dims dims = with_rank(call.shape(0), 4, "input");
  for (int axis = 1; axis < 4; ++axis) {
    const bool is_depth = axis == (channels_first ? 1 : 3);
    const int64_t factor = is_depth ? multiply_dims(block, block) : block;
    dims[axis] = is_depth == to_depth ? multiply_dims(dims[axis], factor)
                                      : divide_dim(dims[axis], factor, is_depth ? "the depth" : "a side");
  }
  return dims;
}

Tensor space_to_depth(const KernelCall& call, const Dims& result) {
  const Tensor& x = call.input(0);
  const int64_t block = square_block(call.node);
  if (has_channels_first(call.node)) {
    const Tensor split = x.reshaped({x.dim(0), x.dim(1), result[2], block, result[3], block});
    return transposed(split, {0, 3, 5, 1, 2, 4}).reshaped(result);
  }
  const Tensor split = x.reshaped({x.dim(0), result[1], block, result[2], block, x.dim(3)});
  return transposed(split, {0, 1, 3, 2, 4, 5}).reshaped(result);
}

Tensor depth_to_space(const KernelCall& call, const Dims& result) {
  const Tensor& x = call.input(0);
  const int64_t block = square_block(call.node);
  if (has_channels_first(call.node)) {
    const Tensor split = x.reshaped({x.dim(0), block, block, result[1], x.dim(2), x.dim(3)});
    return transposed(split, {0, 3, 4, 1, 5, 2}).reshaped(result);
  }
  const Tensor split = x.reshaped({x.dim(0), x.dim(1), x.dim(2), block, block, result[3]});
  return transposed(split, {0, 1, 3, 2, 4, 5}).reshaped(result);
}

/// How patches move along the height or the width of an image.
struct PatchWalk {
  int64_t size;
  int64_t stride;
  int64_t rate;
  int64_t span;
  int64_t steps;
};

PatchWalk patch_walk(const Node& node, int axis, int64_t extent) {
  const auto setting = [&](std::string_view name) {
    const Dims values = node.attr(name).integers();
    if (values.size() != 4 || values[0] != 1 || values[3] != 1 || values[axis] < 1) {
      fail("{} must be [1, height, width, 1], all positive", name);
    }
    return values[axis];
  };
  PatchWalk walk{setting("ksizes"), setting("strides"), setting("rates"), 0, unknown_dim};
  walk.span = add_dims(multiply_dims(walk.size - 1, walk.rate), 1);
  if (extent < 0) return walk;
  const int64_t room = node.attr("padding").text() == "SAME" ? 1 : walk.span;
  walk.steps = (add_dims(extent, walk.stride) - room) / walk.stride;
  if (walk.steps < 0) fail("a patch that spans {} does not fit in {}", walk.span, extent);
  return walk;
}

Shape image_patches_rule(const ShapeCall& call) {
  const Dims image = with_rank(call.shape(0), 4, "images");
  const PatchWalk down = patch_walk(call.node, 1, image[1]);
  const PatchWalk across = patch_walk(call.node, 2, image[2]);
  return {image[0], down.steps, across.steps, product({down.size, across.size, image[3]})};
}

Tensor image_patches(const KernelCall& call, const Dims& result) {
  const Tensor& images = call.input(0);
  if (element_count(result) == 0) return Tensor::zeros(images.dtype(), result);
  const PatchWalk down = patch_walk(call.node, 1, images.dim(1));
  const PatchWalk across = patch_walk(call.node, 2, images.dim(2));
  Dims covered = images.dims();
  covered[1] = std::max(covered[1], add_dims((down.steps - 1) * down.stride, down.span));
  covered[2] = std::max(covered[2], add_dims((across.steps - 1) * across.stride, across.span));
  const Dims corner{0, (covered[1] - images.dim(1)) / 2, (covered[2] - images.dim(2)) / 2, 0};
  const Tensor whole = padded(images, corner, covered, Tensor::zeros(images.dtype(), {}));
  const Dims step = layout_of(covered).strides;
  const Layout source{{step[0], multiply_dims(step[1], down.stride), multiply_dims(step[2], across.stride),
                       multiply_dims(step[1], down.rate), multiply_dims(step[2], across.rate), 1}};
  const Dims block{result[0], down.steps, across.steps, down.size, across.size, images.dim(3)};
  return extract_block(block, whole, source).reshaped(result);
}

}  // namespace

Kernels spatial_kernels() {
  return {
      shaped("SpaceToBatch", space_to_batch_rule, space_to_batch),
      shaped("SpaceToBatchND", space_to_batch_rule, space_to_batch),
      shaped("BatchToSpace", batch_to_space_rule, batch_to_space),
      shaped("BatchToSpaceND", batch_to_space_rule, batch_to_space),
      shaped("SpaceToDepth", depth_block_rule, space_to_depth),
      shaped("DepthToSpace", depth_block_rule, depth_to_space),
      shaped("ExtractImagePatches", image_patches_rule, image_patches),
  };
}

}  // namespace graft::structural
