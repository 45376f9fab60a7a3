#include <algorithm>
#include <numeric>

#include "engine/base/error.h"
#include "engine/interpreter/kernels/broadcast_limit.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/complex.h"
#include "engine/tensor/convert.h"

namespace graft::structural {
namespace {

Shape transpose_rule(const ShapeCall& call) {
  const auto permutation = known_vector(call.input(1), "perm", call.shape(0).rank());
  if (!permutation) return {};
  const Dims input = with_rank(call.shape(0), std::ssize(*permutation), "x");
  std::vector<bool> taken(input.size());
  Dims dims;
  for (const MaybeInteger& given : *permutation) {
    dims.push_back(unknown_dim);
    if (!given) continue;
    if (*given < 0) unsupported("TensorFlow's builds disagree on a negative axis in perm");
    const int axis = resolve_axis(*given, std::ssize(input));
    if (taken[axis]) fail("perm names axis {} twice", axis);
    taken[axis] = true;
    dims.back() = input[axis];
  }
  return dims;
}

Tensor transpose(const KernelCall& call, const Dims& /*result*/) {
  return transposed(call.input(0), to_integers(call.input(1)));
}

Tensor conjugate_transpose(const KernelCall& call, const Dims& result) {
  return conjugated(transpose(call, result));
}

Shape invert_permutation_rule(const ShapeCall& call) { return with_rank(call.shape(0), 1, "x"); }

Tensor invert_permutation(const KernelCall& call, const Dims& result) {
  const Dims permutation = to_integers(call.input(0));
  Dims inverse(result[0], -1);
  for (int64_t i = 0; i < result[0]; ++i) {
    const int64_t place = permutation[i];
    if (place < 0 || place >= result[0]) fail("{} is not in [0, {})", place, result[0]);
    if (inverse[place] >= 0) fail("the permutation holds {} twice", place);
    inverse[place] = i;
  }
  return index_vector(call.input(0).dtype(), inverse);
}

Shape tile_rule(const ShapeCall& call) {
  const auto multiples = known_vector(call.input(1), "multiples", call.shape(0).rank());
  if (!multiples) return {};
  Dims dims = with_rank(call.shape(0), std::ssize(*multiples), "input");
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    dims[axis] = multiply_dims(dims[axis], as_dim((*multiples)[axis], "multiples"));
  }
  return dims;
}

Tensor tile(const KernelCall& call, const Dims& result) {
  const Tensor& input = call.input(0);
  if (result == input.dims()) return input;
  Tensor output = Tensor::uninitialized(input.dtype(), result);
  if (output.size() == 0) return output;
  const Layout original = layout_of(input.dims());
  Dims block;
  Layout source;
  for (int axis = 0; axis < input.rank(); ++axis) {
    block.insert(block.end(), {result[axis] / input.dim(axis), input.dim(axis)});
    source.strides.insert(source.strides.end(), {0, original.strides[axis]});
  }
  copy_block(block, input, source, output, layout_of(block));
  return output;
}

Shape broadcast_to_rule(const ShapeCall& call) {
  expect_rank(call.shape(1), 1, "shape");
  Shape target = spelled_shape(call.input(1), "shape");
  const Shape& input = call.shape(0);
  if (!target.has_rank() || !input.has_rank()) return target;
  bool fits = input.rank() <= target.rank();
  for (int back = 1; fits && back <= input.rank(); ++back) {
    const int64_t dim = target.dim(-back);
    fits = input.dim(-back) == 1 || input.dim(-back) < 0 || dim < 0 || dim == input.dim(-back);
  }
  if (!fits) fail("cannot broadcast {} to {}", to_string(input), to_string(target));
  return target;
}

Tensor broadcast_input(const KernelCall& call, const Dims& result) {
  check_broadcast_limit(call.input(0).dims(), result, result);
  return broadcast_to(call.input(0), result);
}

Tensor reversed(const Tensor& input, const std::vector<bool>& flips) {
  Layout source = layout_of(input.dims());
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (!flips[axis]) continue;
    source.offset += (input.dim(axis) - 1) * source.strides[axis];
    source.strides[axis] *= -1;
  }
  return extract_block(input.dims(), input, source);
}

Tensor reverse_flagged(const KernelCall& call, const Dims& result) {
  if (result.empty()) return call.input(0);
  if (result[0] == 0) fail("the first dimension must not be empty");
  same_shape(call.input(1).dims(), Dims{std::ssize(result)}, "the shape of dims and the input's rank");
  const std::span<const bool> flags = call.input(1).values<bool>();
  return reversed(call.input(0), {flags.begin(), flags.end()});
}

Tensor reverse_axes(const KernelCall& call, const Dims& result) {
  if (result.empty() || call.input(0).size() == 0) return call.input(0);
  expect_rank(call.input(1).dims(), 1, "axis");
  std::vector<bool> flips(result.size());
  for (const int64_t given : to_integers(call.input(1))) {
    const int axis = resolve_axis(given, std::ssize(result));
    if (flips[axis]) fail("axis {} is named twice", axis);
    flips[axis] = true;
  }
  return reversed(call.input(0), flips);
}

Shape reverse_sequence_rule(const ShapeCall& call) {
  const int64_t batch_axis = as_dim(call.attr("batch_dim").integer(), "batch_dim");
  const int64_t time_axis = as_dim(call.attr("seq_dim").integer(), "seq_dim");
  if (batch_axis == time_axis) fail("batch_dim and seq_dim are both {}", time_axis);
  if (call.shape(0).has_rank()) resolve_axis(time_axis, call.shape(0).rank());
  same_dim(with_rank(call.shape(1), 1, "seq_lengths")[0], call.shape(0).dim(batch_axis),
           "the number of lengths and the batch size");
  return call.shape(0);
}

Tensor reverse_sequence(const KernelCall& call, const Dims& result) {
  const int64_t batch_axis = call.attr("batch_dim").integer();
  const int64_t time_axis = call.attr("seq_dim").integer();
  Tensor output = copy_of(call.input(0));
  Layout target = layout_of(result);
  Dims block = result;
  block[batch_axis] = 1;
  for (const int64_t length : to_integers(call.input(1))) {
    if (length < 0 || length > result[time_axis])
      fail("length {} is not in [0, {}]", length, result[time_axis]);
    block[time_axis] = length;
    Layout source = target;
    source.offset += (length - 1) * source.strides[time_axis];
    source.strides[time_axis] *= -1;
    copy_block(block, call.input(0), source, output, target);
    target.offset += target.strides[batch_axis];
  }
  return output;
}

Shape roll_rule(const ShapeCall& call) {
  expect_min_rank(call.shape(0), 1, "input");
  const Shape shifts = same_shape(call.shape(1), call.shape(2), "the shapes of shift and axis");
  if (shifts.rank() > 1) expect_rank(shifts, 1, "shift");
  return call.shape(0);
}

Tensor rolled(const Tensor& input, int axis, int64_t shift) {
  const Dims& dims = input.dims();
  const int64_t rows = product(dims_between(dims, 0, axis));
  const int64_t width = input.size() / rows;
  const int64_t wrapped = (shift % dims[axis] + dims[axis]) % dims[axis] * (width / dims[axis]);
  Tensor output = Tensor::uninitialized(input.dtype(), dims);
  copy_block({rows, width - wrapped}, input, {{width, 1}, 0}, output, {{width, 1}, wrapped});
  copy_block({rows, wrapped}, input, {{width, 1}, width - wrapped}, output, {{width, 1}, 0});
  return output;
}

Tensor roll(const KernelCall& call, const Dims& result) {
  const Dims shifts = to_integers(call.input(1));
  const Dims axes = to_integers(call.input(2));
  Tensor output = call.input(0);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = resolve_axis(axes[i], std::ssize(result));
    if (output.size() > 0) output = rolled(output, axis, shifts[i]);
  }
  return output;
}

}  // namespace

Kernels rearranging_kernels() {
  return {
      shaped("Transpose", transpose_rule, transpose),
      shaped("ConjugateTranspose", transpose_rule, conjugate_transpose),
      shaped("InvertPermutation", invert_permutation_rule, invert_permutation),
      carrying_elements(Moved::first, shaped("Tile", tile_rule, tile)),
      carrying_elements(Moved::first, shaped("BroadcastTo", broadcast_to_rule, broadcast_input)),
      shaped("Reverse", shape_of_first, reverse_flagged),
      carrying_elements(Moved::first, shaped("ReverseV2", shape_of_first, reverse_axes)),
      shaped("ReverseSequence", reverse_sequence_rule, reverse_sequence),
      shaped("Roll", roll_rule, roll),
  };
}

}  // namespace graft::structural
