#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/convert.h"

namespace graft::structural {
namespace {

Shape pad_rule(const ShapeCall& call) {
  if (call.inputs.size() > 2) expect_rank(call.shape(2), 0, "constant_values");
  const Shape table = same_shape(call.shape(1), Dims{call.shape(0).rank(), 2}, "paddings and [rank, 2]");
  const auto amounts = known_elements({.shape = table, .value = call.input(1).value});
  if (!amounts) return {};
  Dims dims = with_rank(call.shape(0), table.dim(0), "input");
  for (size_t i = 0; i < amounts->size(); ++i) {
    dims[i / 2] = add_dims(dims[i / 2], as_dim((*amounts)[i], "paddings"));
  }
  return dims;
}

Dims leading_amounts(const Tensor& paddings) {
  const Dims amounts = to_integers(paddings);
  Dims leading;
  for (size_t i = 0; i < amounts.size(); i += 2) leading.push_back(amounts[i]);
  return leading;
}

Tensor pad(const KernelCall& call, const Dims& result) {
  const Tensor& input = call.input(0);
  const Tensor value = call.inputs.size() > 2 ? call.input(2) : Tensor::zeros(input.dtype(), {});
  return padded(input, leading_amounts(call.input(1)), result, value);
}

/// Fills `count` slices along `axis`, from `first` on, with those from `mirror` backwards.
void mirror_slices(Tensor& tensor, int axis, int64_t first, int64_t count, int64_t mirror) {
  Dims block = tensor.dims();
  block[axis] = count;
  Layout target = layout_of(tensor.dims());
  Layout source = target;
  target.offset = first * target.strides[axis];
  source.offset = mirror * source.strides[axis];
  source.strides[axis] *= -1;
  copy_block(block, tensor, source, tensor, target);
}

Tensor mirror_pad(const KernelCall& call, const Dims& result) {
  const Tensor& input = call.input(0);
  const std::string& mode = call.attr("mode").text();
  if (mode != "REFLECT" && mode != "SYMMETRIC") fail("unknown mode '{}'", mode);
  const int64_t edge = mode == "REFLECT" ? 1 : 0;
  const Dims leading = leading_amounts(call.input(1));
  Tensor output = padded(input, leading, result, Tensor::zeros(input.dtype(), {}));
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t before = leading[axis];
    const int64_t end = before + input.dim(axis);
    const int64_t after = result[axis] - end;
    if (std::max(before, after) > input.dim(axis) - edge) {
      fail("paddings {} and {} are too wide to mirror a dimension of {}", before, after, input.dim(axis));
    }
    mirror_slices(output, axis, 0, before, 2 * before - 1 + edge);
    mirror_slices(output, axis, end, after, end - 1 - edge);
  }
  return output;
}

}  // namespace

Kernels padding_kernels() {
  return {
      shaped("Pad", pad_rule, pad),
      shaped("PadV2", pad_rule, pad),
      shaped("MirrorPad", pad_rule, mirror_pad),
  };
}

}  // namespace graft::structural
