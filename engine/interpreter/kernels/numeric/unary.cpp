#include <bit>
#include <cmath>
#include <limits>

#include "engine/interpreter/kernels/numeric/elementwise.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/tensor/convert.h"

namespace graft::numeric {
namespace {

constexpr auto absolute = []<typename T>(T x) {
  if constexpr (std::is_floating_point_v<T>) return std::fabs(x);
  return is_negative(x) ? negated(x) : x;
};

constexpr auto sign_of = []<typename T>(T x) { return is_nan(x) ? x : is_negative(x) ? T(-1) : T(x > 0); };

constexpr auto round_to_even = [](auto x) { return std::rint(x); };

constexpr auto reciprocal = [](auto x) { return 1 / x; };

constexpr auto softplus = []<typename T>(T x) {
  // From here on the result rounds to x, while the exponential would soon overflow.
  return x > std::numeric_limits<T>::digits ? x : std::log1p(std::exp(x));
};

constexpr auto selu = []<typename T>(T x) {
  constexpr auto scale = T(1.0507009873554804934193349852946);
  constexpr auto scale_times_alpha = T(1.7580993408473768599402175208123);
  return x < 0 ? scale_times_alpha * std::expm1(x) : scale * x;
};

Tensors compute_leaky_relu(const KernelCall& call) {
  const Tensor alpha = rounded_as(Tensor::scalar(call.attr("alpha").real()), call.attr("T").dtype());
  return {leaky_relu(call.input(0), alpha.item<float>())};
}

/// A 16-bit divisor is rounded before it divides.
Tensors softsign(const KernelCall& call) {
  constexpr auto divisor = [](auto x) { return std::fabs(x) + 1; };
  const Tensor& x = call.input(0);
  return {divide(x, rounded_as(apply_unary<FloatTypes, decltype(divisor)>(x), call.attr("T").dtype()))};
}

Tensors population_count(const KernelCall& call) {
  const size_t unused_bits = 64 - 8 * element_size(call.input(0).dtype());
  const auto count = [=](uint64_t x) { return static_cast<uint8_t>(std::popcount(x << unused_bits)); };
  return {map_elements<uint64_t>(cast(call.input(0), DType::uint64), count)};
}

}  // namespace

Tensor leaky_relu(const Tensor& x, float alpha) {
  return dispatch(FloatTypes{}, x.dtype(), [&]<typename T>() {
    return map_elements<T>(x, [alpha](T value) { return value > 0 ? value : value * alpha; });
  });
}

std::vector<Kernel> unary_kernels() {
  return {
      unary<WideTypes>("Abs", absolute),
      unary<WideTypes>("Neg", negated),
      unary<WideTypes>("Sign", sign_of),
      unary<WideTypes>("Square", [](auto x) { return times(x, x); }),
      // TensorFlow's Round turns every integer into 0, which no model can mean; so only floats.
      unary<FloatTypes>("Round", round_to_even),
      unary<FloatTypes>("Rint", round_to_even),
      unary<FloatTypes>("Floor", [](auto x) { return std::floor(x); }),
      unary<FloatTypes>("Ceil", [](auto x) { return std::ceil(x); }),
      unary<FloatTypes>("Reciprocal", reciprocal),
      unary<FloatTypes>("Inv", reciprocal),
      unary<FloatTypes>("Sqrt", [](auto x) { return std::sqrt(x); }),
      unary<FloatTypes>("Rsqrt", [](auto x) { return 1 / std::sqrt(x); }),
      unary<FloatTypes>("Exp", [](auto x) { return std::exp(x); }),
      unary<FloatTypes>("Expm1", [](auto x) { return std::expm1(x); }),
      unary<FloatTypes>("Log", [](auto x) { return std::log(x); }),
      unary<FloatTypes>("Log1p", [](auto x) { return std::log1p(x); }),
      unary<FloatTypes>("Sin", [](auto x) { return std::sin(x); }),
      unary<FloatTypes>("Cos", [](auto x) { return std::cos(x); }),
      unary<FloatTypes>("Tan", [](auto x) { return std::tan(x); }),
      unary<FloatTypes>("Asin", [](auto x) { return std::asin(x); }),
      unary<FloatTypes>("Acos", [](auto x) { return std::acos(x); }),
      unary<FloatTypes>("Atan", [](auto x) { return std::atan(x); }),
      unary<FloatTypes>("Sinh", [](auto x) { return std::sinh(x); }),
      unary<FloatTypes>("Cosh", [](auto x) { return std::cosh(x); }),
      unary<FloatTypes>("Tanh", [](auto x) { return std::tanh(x); }),
      unary<FloatTypes>("Asinh", [](auto x) { return std::asinh(x); }),
      unary<FloatTypes>("Acosh", [](auto x) { return std::acosh(x); }),
      unary<FloatTypes>("Atanh", [](auto x) { return std::atanh(x); }),
      unary<FloatTypes>("Erf", [](auto x) { return std::erf(x); }),
      unary<FloatTypes>("Erfc", [](auto x) { return std::erfc(x); }),
      unary<FloatTypes>("IsNan", [](auto x) { return std::isnan(x); }),
      unary<FloatTypes>("IsInf", [](auto x) { return std::isinf(x); }),
      unary<FloatTypes>("IsFinite", [](auto x) { return std::isfinite(x); }),
      unary<FloatTypes>("Sigmoid", [](auto x) { return 1 / (1 + std::exp(-x)); }),
      unary<FloatTypes>("Softplus", softplus),
      {"Softsign", softsign, like_first_input},
      unary<FloatTypes>("Elu", [](auto x) { return x < 0 ? std::expm1(x) : x; }),
      unary<FloatTypes>("Selu", selu),
      unary<WideTypes>("Relu", []<typename T>(T x) { return larger(x, T{0}); }),
      unary<WideTypes>("Relu6", []<typename T>(T x) { return smaller(larger(x, T{0}), T{6}); }),
      {"LeakyRelu", compute_leaky_relu, like_first_input},
      unary<Types<bool>>("LogicalNot", [](bool x) { return !x; }),
      unary<WideIntegerTypes>("Invert", [](auto x) { return ~x; }),
      {"PopulationCount", population_count, like_first_input},
  };
}

}  // namespace graft::numeric
