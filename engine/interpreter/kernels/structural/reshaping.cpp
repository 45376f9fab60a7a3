#include <algorithm>

#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/convert.h"

namespace graft::structural {
namespace {

Tensor same_storage(const KernelCall& call, const Dims& result) { return call.input(0).reshaped(result); }

int64_t product_of_positive(const Dims& dims) {
  int64_t result = 1;
  for (const int64_t dim : dims) result = multiply_dims(result, std::max<int64_t>(dim, 1));
  return result;
}

/// What -1 stands for. Where the target has a zero, TensorFlow leaves the zeros of both sides out.
int64_t missing_dim(const Dims& input, const Dims& target) {
  const bool has_zero = std::ranges::count(target, 0) > 0;
  return (has_zero ? product_of_positive(input) : product(input)) / product_of_positive(target);
}

Shape reshape_rule(const ShapeCall& call) {
  if (call.shape(1).rank() > 1) expect_rank(call.shape(1), 1, "shape");
  const std::optional<MaybeIntegers> sizes = known_elements(call.input(1));
  if (!sizes) return {};
  if (std::ranges::count(*sizes, MaybeInteger(-1)) > 1) fail("only one size may be -1");
  Dims dims;
  for (const MaybeInteger& size : *sizes) dims.push_back(size == -1 ? unknown_dim : as_dim(size, "a size"));
  if (!call.shape(0).is_fully_known()) return dims;

  const Dims& input = call.shape(0).dims();
  const Shape asked = dims;
  // Beside a zero, a size that is not known could be anything.
  const bool is_settled = all_known(sizes) || product(input) > 0;
  if (is_settled && std::ranges::count(dims, unknown_dim) == 1) {
    *std::ranges::find(dims, unknown_dim) = missing_dim(input, asked.dims());
  }
  if (product(dims) >= 0 && product(dims) != product(input)) {
    fail("cannot reshape {} to {}", to_string(input), to_string(asked));
  }
  return dims;
}

Shape expand_dims_rule(const ShapeCall& call) {
  const MaybeInteger axis = known_single(call.input(1), "dim");
  if (!call.shape(0).has_rank()) return {};
  Dims dims = call.shape(0).dims();
  if (!axis) return Shape::of_rank(call.shape(0).rank() + 1);
  dims.insert(dims.begin() + resolve_axis(*axis, std::ssize(dims) + 1), 1);
  return dims;
}

Shape squeeze_rule(const ShapeCall& call) {
  const Shape& input = call.shape(0);
  if (!input.has_rank()) return {};
  Dims axes = call.attr("squeeze_dims").integers();
  if (axes.empty() && !input.is_fully_known()) return {};
  for (int64_t& axis : axes) axis = resolve_axis(axis, input.rank());
  Dims dims;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t dim = input.dim(axis);
    const bool goes = axes.empty() ? dim == 1 : std::ranges::count(axes, axis) > 0;
    if (goes && dim != 1 && dim != unknown_dim) fail("cannot squeeze axis {} of {}", axis, to_string(input));
    if (!goes) dims.push_back(dim);
  }
  return dims;
}

Shape ensure_shape_rule(const ShapeCall& call) {
  return same_shape(call.shape(0), call.attr("shape").shape(), "the input's shape and the ensured shape");
}

Shape bitcast_rule(const ShapeCall& call) {
  const auto from = static_cast<int64_t>(element_size(call.attr("T").dtype()));
  const auto to = static_cast<int64_t>(element_size(call.attr("type").dtype()));
  if (from == 0 || to == 0) unsupported("only plain data can be reinterpreted");
  if (from == to || !call.shape(0).has_rank()) return call.shape(0);
  Dims dims = call.shape(0).dims();
  if (from > to) return joined(dims, {from / to});
  expect_min_rank(dims, 1, "input");
  same_dim(dims.back(), to / from, "the last dimension and the ratio of the types' sizes");
  dims.pop_back();
  return dims;
}

Tensor bitcast(const KernelCall& call, const Dims& result) {
  const auto owner = std::make_shared<Tensor>(call.input(0));
  return Tensor::view(call.attr("type").dtype(), result, owner, owner->bytes());
}

}  // namespace

Kernels reshaping_kernels() {
  return {
      carrying_elements(Moved::first, shaped("Reshape", reshape_rule, same_storage)),
      carrying_elements(Moved::first, shaped("ExpandDims", expand_dims_rule, same_storage)),
      carrying_elements(Moved::first, shaped("Squeeze", squeeze_rule, same_storage)),
      carrying_elements(Moved::first, shaped("EnsureShape", ensure_shape_rule, same_storage)),
      shaped("Bitcast", bitcast_rule, bitcast),
  };
}

}  // namespace graft::structural
