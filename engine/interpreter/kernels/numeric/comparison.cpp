#include <cmath>
#include <functional>

#include "engine/interpreter/kernels/numeric/elementwise.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/tensor/complex.h"
#include "engine/tensor/convert.h"

namespace graft::numeric {
namespace {

using EquatableTypes =
    Types<float, double, int64_t, uint64_t, bool, std::string, std::complex<float>, std::complex<double>>;

Tensor is_less(const Tensor& a, const Tensor& b) { return apply_binary<WideTypes, std::less<>>(a, b); }
Tensor is_at_most(const Tensor& a, const Tensor& b) {
  return apply_binary<WideTypes, std::less_equal<>>(a, b);
}

Tensors compare_for_equality(const KernelCall& call) {
  const bool wants_equal = call.node.is("Equal");
  const Tensor& a = call.input(0);
  const Tensor& b = call.input(1);
  if (!call.attr("incompatible_shape_error").boolean() && !broadcast(a.dims(), b.dims())) {
    return {Tensor::scalar(!wants_equal)};
  }
  const Tensor equal = apply_binary<EquatableTypes, std::equal_to<>>(widened(a), widened(b));
  return {wants_equal ? equal : map_elements<bool>(equal, std::logical_not<>{})};
}

Facts equality_shape(const ShapeCall& call) {
  const Shape& a = call.shape(0);
  const Shape& b = call.shape(1);
  if (call.attr("incompatible_shape_error").boolean() || a.rank() == 0 || b.rank() == 0) {
    return broadcast_facts(call);
  }
  return shaped(a.is_fully_known() && b.is_fully_known() ? broadcast(a, b).value_or(Shape::scalar())
                                                         : Shape());
}

Tensors compare_approximately(const KernelCall& call) {
  constexpr auto distance = [](auto a, auto b) { return std::fabs(a - b); };
  expect_dims(call.input(1), call.input(0).dims(), "y");
  const DType dtype = call.attr("T").dtype();
  const Tensor gap =
      rounded_as(apply_binary<FloatTypes, decltype(distance)>(call.input(0), call.input(1)), dtype);
  const Tensor tolerance = cast(Tensor::scalar(call.attr("tolerance").real()), dtype);
  return {is_at_most(gap, cast(tolerance, gap.dtype()))};
}

}  // namespace

std::vector<Kernel> comparison_kernels() {
  return {
      binary_kernel("Less", is_less),
      binary_kernel("LessEqual", is_at_most),
      binary_kernel("Greater", [](const Tensor& a, const Tensor& b) { return is_less(b, a); }),
      binary_kernel("GreaterEqual", [](const Tensor& a, const Tensor& b) { return is_at_most(b, a); }),
      {"Equal", compare_for_equality, equality_shape},
      {"NotEqual", compare_for_equality, equality_shape},
      {"ApproximateEqual", compare_approximately, like_first_input},
      binary<Types<bool>>("LogicalAnd", std::logical_and<>{}),
      binary<Types<bool>>("LogicalOr", std::logical_or<>{}),
  };
}

}  // namespace graft::numeric
