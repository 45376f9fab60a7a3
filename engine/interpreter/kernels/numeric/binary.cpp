#include <algorithm>
#include <cmath>
#include <functional>

#include "engine/interpreter/kernels/numeric/elementwise.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/interpreter/kernels/numeric/window.h"
#include "engine/tensor/convert.h"

namespace graft::numeric {
namespace {

/// Whether dividing by it only changes the sign: the one division that can overflow.
template <typename T>
bool only_negates(T divisor) {
  if (divisor == 0) fail("integer division by zero");
  return is_negative(divisor) && divisor == T(-1);
}

constexpr auto quotient = []<typename T>(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (only_negates(b)) return negated(a);
  }
  return a / b;
};

constexpr auto truncated_remainder = []<typename T>(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return only_negates(b) ? T{0} : a % b;
  } else {
    // A subnormal divisor reads as zero, yet TensorFlow divides by it. A long double is not flushed.
    return b == 0 ? T(std::fmod(static_cast<long double>(a), b)) : std::fmod(a, b);
  }
};

constexpr auto floored_remainder = []<typename T>(T a, T b) {
  const T rest = truncated_remainder(a, b);
  return rest != 0 && is_negative(rest) != is_negative(b) ? rest + b : rest;
};

constexpr auto floored_quotient = []<typename T>(T a, T b) {
  const bool rounded_up = truncated_remainder(a, b) != 0 && is_negative(a) != is_negative(b);
  return quotient(a, b) - T(rounded_up);
};

constexpr auto power = []<typename T>(T base, T exponent) {
  if constexpr (std::is_integral_v<T>) {
    if (is_negative(exponent)) fail("an integer cannot be raised to a negative power");
    T result = 1;
    for (; exponent > 0; exponent /= 2, base = times(base, base)) {
      if (exponent % 2 == 1) result = times(result, base);
    }
    return result;
  } else {
    return std::pow(base, exponent);
  }
};

Tensor add_or_concatenate(const Tensor& a, const Tensor& b) {
  return a.dtype() == DType::string ? apply_binary<Types<std::string>, std::plus<>>(a, b) : add(a, b);
}

/// A 16-bit quotient is rounded before it is cut to a whole number, which can change that number.
Tensors whole_quotient(const KernelCall& call) {
  const bool floors = call.node.is("FloorDiv");
  const DType dtype = call.attr("T").dtype();
  const Tensor a = widened(call.input(0));
  const Tensor b = widened(call.input(1));
  if (is_integer(dtype)) {
    return {cast(floors ? apply_binary<WideIntegerTypes, decltype(floored_quotient)>(a, b) : divide(a, b),
                 dtype)};
  }
  const Tensor exact = rounded_as(divide(a, b), dtype);
  return {dispatch(FloatTypes{}, exact.dtype(), [&]<typename T>() {
    return map_elements<T>(exact, [floors](T x) { return floors ? std::floor(x) : std::trunc(x); });
  })};
}

/// A 16-bit difference is rounded before it is squared.
Tensors squared_difference(const KernelCall& call) {
  const DType dtype = call.attr("T").dtype();
  const Tensor difference = rounded_as(subtract(widened(call.input(0)), widened(call.input(1))), dtype);
  return {narrowed(multiply(difference, difference), dtype)};
}

/// TensorFlow holds the distance between 0 and one less than the width.
Tensors shift_bits(const KernelCall& call) {
  constexpr auto left = []<typename T>(T x, T by) { return T(static_cast<uint64_t>(x) << by); };
  constexpr auto right = [](auto x, auto by) { return x >> by; };
  const DType dtype = call.input(0).dtype();
  const Tensor x = widened(call.input(0));
  const Tensor most = cast(Tensor::scalar<uint64_t>(8 * element_size(dtype) - 1), x.dtype());
  const Tensor by = minimum(maximum(widened(call.input(1)), Tensor::zeros(x.dtype(), {})), most);
  return {cast(call.node.is("LeftShift") ? apply_binary<WideIntegerTypes, decltype(left)>(x, by)
                                         : apply_binary<WideIntegerTypes, decltype(right)>(x, by),
               dtype)};
}

Tensors add_all(const KernelCall& call) {
  if (call.inputs.empty()) fail("there is nothing to add");
  Tensor sum = widened(call.input(0));
  if (sum.dtype() == DType::variant) unsupported("type variant is not supported");
  for (const Tensor& term : call.inputs.subspan(1)) {
    expect_dims(term, sum.dims(), "each term");
    sum = add(sum, widened(term));
  }
  return {narrowed(sum, call.input(0).dtype())};
}

Facts common_shape(const ShapeCall& call) {
  Shape shape;
  for (const TensorFacts* input : call.inputs) {
    if (!shape.is_compatible_with(input->shape))
      fail("shapes {} and {} differ", to_string(shape), to_string(input->shape));
    shape = *shape.merge(input->shape);
  }
  return shaped(shape);
}

Tensors add_bias(const KernelCall& call) {
  const Tensor& value = call.input(0);
  expect_least_rank(value, 2, "the value");
  const int axis = has_channels_first(call.node) ? 1 : value.rank() - 1;
  expect_dims(call.input(1), {value.dim(axis)}, "the bias");
  Dims along_channels(value.rank() - axis, 1);
  along_channels[0] = value.dim(axis);
  return {narrowed(add(widened(value), widened(call.input(1)).reshaped(along_channels)), value.dtype())};
}

Facts biased_shape(const ShapeCall& call) {
  if (!call.shape(0).has_rank()) return {};
  if (call.shape(0).rank() < 2) fail("the value must have rank 2 or more");
  Dims dims = call.shape(0).dims();
  int64_t& channels = has_channels_first(call.node) ? dims[1] : dims.back();
  if (!call.shape(1).is_compatible_with({channels}))
    fail("a bias of shape {} does not fit {}", to_string(call.shape(1)), to_string(dims));
  channels = std::max(channels, dims_at_rank(call.shape(1), 1)[0]);
  return shaped(dims);
}

Tensors clip_by_value(const KernelCall& call) {
  const Tensor& x = call.input(0);
  for (const Tensor& bound : call.inputs.subspan(1)) {
    if (bound.rank() > 0) expect_dims(bound, x.dims(), "a bound that is not a scalar");
  }
  return {narrowed(maximum(minimum(widened(x), widened(call.input(2))), widened(call.input(1))), x.dtype())};
}

}  // namespace

Tensor add(const Tensor& a, const Tensor& b) { return apply_binary<WideTypes, decltype(plus)>(a, b); }
Tensor subtract(const Tensor& a, const Tensor& b) { return apply_binary<WideTypes, decltype(minus)>(a, b); }
Tensor multiply(const Tensor& a, const Tensor& b) { return apply_binary<WideTypes, decltype(times)>(a, b); }
Tensor divide(const Tensor& a, const Tensor& b) { return apply_binary<WideTypes, decltype(quotient)>(a, b); }
Tensor maximum(const Tensor& a, const Tensor& b) { return apply_binary<WideTypes, decltype(larger)>(a, b); }
Tensor minimum(const Tensor& a, const Tensor& b) { return apply_binary<WideTypes, decltype(smaller)>(a, b); }

std::vector<Kernel> binary_kernels() {
  return {
      binary_kernel("Add", add_or_concatenate),
      binary_kernel("AddV2", add),
      binary_kernel("Sub", subtract),
      binary_kernel("Mul", multiply),
      binary_kernel("Div", divide),
      binary_kernel("RealDiv", divide),
      {"FloorDiv", whole_quotient, broadcast_facts},
      {"TruncateDiv", whole_quotient, broadcast_facts},
      binary<WideTypes>("Mod", truncated_remainder),
      binary<WideTypes>("TruncateMod", truncated_remainder),
      binary<WideTypes>("FloorMod", floored_remainder),
      binary<WideTypes>("Pow", power),
      binary_kernel("Maximum", maximum),
      binary_kernel("Minimum", minimum),
      {"SquaredDifference", squared_difference, broadcast_facts},
      binary<FloatTypes>("DivNoNan", [](auto a, auto b) { return b == 0 ? 0 : a / b; }),
      binary<FloatTypes>("MulNoNan", [](auto a, auto b) { return b == 0 ? 0 : a * b; }),
      binary<FloatTypes>("Xdivy", [](auto a, auto b) { return a == 0 ? 0 : a / b; }),
      binary<FloatTypes>("Xlogy", [](auto a, auto b) { return a == 0 ? 0 : a * std::log(b); }),
      binary<FloatTypes>("Xlog1py", [](auto a, auto b) { return a == 0 ? 0 : a * std::log1p(b); }),
      binary<FloatTypes>("Atan2", [](auto a, auto b) { return std::atan2(a, b); }),
      binary<FloatTypes>("NextAfter", [](auto a, auto b) { return std::nextafter(a, b); }),
      binary<WideIntegerTypes>("BitwiseAnd", std::bit_and<>{}),
      binary<WideIntegerTypes>("BitwiseOr", std::bit_or<>{}),
      binary<WideIntegerTypes>("BitwiseXor", std::bit_xor<>{}),
      {"LeftShift", shift_bits, broadcast_facts},
      {"RightShift", shift_bits, broadcast_facts},
      {"AddN", add_all, common_shape},
      {"AccumulateNV2", add_all, common_shape},
      {"BiasAdd", add_bias, biased_shape},
      {"BiasAddV1", add_bias, biased_shape},
      {"ClipByValue", clip_by_value, like_first_input},
  };
}

}  // namespace graft::numeric
