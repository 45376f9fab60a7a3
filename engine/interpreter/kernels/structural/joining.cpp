#include <algorithm>

#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/convert.h"

namespace graft::structural {
namespace {

/// Seen as matrices whose rows span the axes before `axis`, the parts stand side by side.
Tensor side_by_side(std::span<const Tensor> parts, int axis, const Dims& dims) {
  if (parts.size() == 1) return parts[0].reshaped(dims);
  Tensor result = Tensor::uninitialized(parts[0].dtype(), dims);
  if (result.size() == 0) return result;
  const int64_t rows = product(dims_between(dims, 0, axis));
  Layout target{.strides = {result.size() / rows, 1}};
  for (const Tensor& part : parts) {
    const int64_t width = part.size() / rows;
    copy_block({rows, width}, part, {.strides = {width, 1}}, result, target);
    target.offset += width;
  }
  return result;
}

Shape pack_rule(const ShapeCall& call) {
  Shape common;
  for (const TensorFacts* input : call.inputs)
    common = same_shape(common, input->shape, "the inputs' shapes");
  if (!common.has_rank()) return {};
  Dims dims = common.dims();
  const int axis = resolve_axis(call.attr("axis").integer(), common.rank() + 1);
  dims.insert(dims.begin() + axis, std::ssize(call.inputs));
  return dims;
}

Tensor pack(const KernelCall& call, const Dims& result) {
  if (call.inputs.empty()) fail("there is nothing to pack");
  return side_by_side(call.inputs, resolve_axis(call.attr("axis").integer(), std::ssize(result)), result);
}

// Concat takes its axis first, ConcatV2 last.
size_t concat_axis_slot(const Node& node, size_t inputs) { return node.is("Concat") ? 0 : inputs - 1; }

template <typename T>
std::span<T> concat_parts(const Node& node, std::span<T> inputs) {
  if (inputs.size() < 2) fail("there is nothing to join");
  return inputs.subspan(node.is("Concat") ? 1 : 0, inputs.size() - 1);
}

Shape concat_rule(const ShapeCall& call) {
  const auto parts = concat_parts(call.node, call.inputs);
  const TensorFacts& axis_input = call.input(concat_axis_slot(call.node, call.inputs.size()));
  if (axis_input.shape.rank() > 1) expect_rank(axis_input.shape, 0, "axis");
  const MaybeInteger given_axis = known_single(axis_input, "axis");
  int rank = -1;
  for (const TensorFacts* part : parts) rank = std::max(rank, part->shape.rank());
  if (rank < 0) return {};
  if (!given_axis && rank != 1) return Shape::of_rank(rank);

  const int axis = resolve_axis(given_axis.value_or(0), rank);
  Dims dims(rank, unknown_dim);
  dims[axis] = 0;
  for (const TensorFacts* part : parts) {
    const Dims next = with_rank(part->shape, rank, "every input");
    for (int i = 0; i < rank; ++i) {
      dims[i] = i == axis ? add_dims(dims[i], next[i]) : same_dim(dims[i], next[i], "the other dimensions");
    }
  }
  return dims;
}

Tensor concat(const KernelCall& call, const Dims& result) {
  const int64_t axis = to_integer(call.input(concat_axis_slot(call.node, call.inputs.size())));
  return side_by_side(concat_parts(call.node, call.inputs), resolve_axis(axis, std::ssize(result)), result);
}

int part_count(const Node& node) { return output_count(node).value_or(0); }

Shapes unpack_rule(const ShapeCall& call) {
  if (!call.shape(0).has_rank()) return Shapes(part_count(call.node));
  Dims dims = call.shape(0).dims();
  const int axis = resolve_axis(call.attr("axis").integer(), std::ssize(dims));
  same_dim(dims[axis], part_count(call.node), "the unpacked dimension and num");
  dims.erase(dims.begin() + axis);
  return Shapes(part_count(call.node), dims);
}

Tensors unpack(const KernelCall& call, const Shapes& results) {
  const Tensor& input = call.input(0);
  const int axis = resolve_axis(call.attr("axis").integer(), input.rank());
  Dims block = input.dims();
  block[axis] = 1;
  Dims corner(input.rank());
  Tensors parts;
  for (const Shape& result : results) {
    parts.push_back(sliced(input, corner, block).reshaped(result.dims()));
    ++corner[axis];
  }
  return parts;
}

Tensors cut_along(const Tensor& input, const Tensor& given_axis, const Shapes& results) {
  const int axis = resolve_axis(to_integer(given_axis), input.rank());
  Dims corner(input.rank());
  Tensors parts;
  for (const Shape& result : results) {
    parts.push_back(sliced(input, corner, result.dims()));
    corner[axis] += result.dim(axis);
  }
  return parts;
}

Shapes parts_of_unknown_size(const Shape& input, int count) {
  return Shapes(count, input.has_rank() ? Shape::of_rank(input.rank()) : Shape());
}

Shapes split_rule(const ShapeCall& call) {
  const MaybeInteger given_axis = known_scalar(call.input(0), "split_dim");
  const int count = part_count(call.node);
  if (!given_axis || !call.shape(1).has_rank()) return parts_of_unknown_size(call.shape(1), count);
  Dims dims = call.shape(1).dims();
  int64_t& dim = dims[resolve_axis(*given_axis, std::ssize(dims))];
  dim = divide_dim(dim, count, "the split dimension");
  return Shapes(count, dims);
}

Tensors split_evenly(const KernelCall& call, const Shapes& results) {
  return cut_along(call.input(1), call.input(0), results);
}

/// With -1 replaced by what the others leave of `whole`.
Dims split_sizes(const MaybeIntegers& given, int64_t whole) {
  if (given.size() == 1) as_dim(given[0], "the only size");
  if (std::ranges::count(given, MaybeInteger(-1)) > 1) fail("only one size may be -1");
  Dims sizes;
  int64_t taken = 0;
  for (const MaybeInteger& size : given) {
    sizes.push_back(size == -1 ? unknown_dim : as_dim(size, "a size"));
    taken = add_dims(taken, std::max<int64_t>(sizes.back(), 0));
  }
  const int64_t open = std::ranges::count(sizes, unknown_dim);
  if (whole < 0) return sizes;
  if (taken > whole || (open == 0 && taken != whole)) fail("the sizes add up to {}, not {}", taken, whole);
  if (open == 1) *std::ranges::find(sizes, unknown_dim) = whole - taken;
  return sizes;
}

Shapes split_v_rule(const ShapeCall& call) {
  const int count = part_count(call.node);
  const MaybeIntegers sizes = *known_vector(call.input(1), "size_splits", count);
  const MaybeInteger given_axis = known_single(call.input(2), "split_dim");
  if (!given_axis || !call.shape(0).has_rank()) return parts_of_unknown_size(call.shape(0), count);
  Dims dims = call.shape(0).dims();
  const int axis = resolve_axis(*given_axis, std::ssize(dims));
  Shapes parts;
  for (const int64_t size : split_sizes(sizes, dims[axis])) {
    dims[axis] = size;
    parts.emplace_back(dims);
  }
  return parts;
}

Tensors split_v(const KernelCall& call, const Shapes& results) {
  return cut_along(call.input(0), call.input(2), results);
}

}  // namespace

Kernels joining_kernels() {
  return {
      carrying_elements(Moved::all, shaped("Pack", pack_rule, pack)),
      carrying_elements(Moved::all_but_first, shaped("Concat", concat_rule, concat)),
      carrying_elements(Moved::all_but_last, shaped("ConcatV2", concat_rule, concat)),
      carrying_elements(Moved::first, shaped("Unpack", unpack_rule, unpack)),
      carrying_elements(Moved::last, shaped("Split", split_rule, split_evenly)),
      carrying_elements(Moved::first, shaped("SplitV", split_v_rule, split_v)),
  };
}

}  // namespace graft::structural
