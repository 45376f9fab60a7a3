#include "engine/interpreter/kernels/numeric/complex_arithmetic.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/interpreter/kernels/numeric/elementwise.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/tensor/complex.h"
#include "engine/tensor/convert.h"

namespace graft::numeric {
namespace {

using WideComplex = std::complex<double>;
/// Computes an op on complex operands. It may call on the op's kernel for real ones.
using ComplexCompute = Tensor (*)(const KernelCall& call, const Compute& real_kernel);

/// A linear op acts on the real parts and on the imaginary parts separately.
Tensor part_by_part(const KernelCall& call, const Compute& real_kernel) {
  const auto on = [&](Tensor (*part)(const Tensor&)) {
    Tensors inputs;
    for (const Tensor& input : call.inputs) inputs.push_back(is_complex(input.dtype()) ? part(input) : input);
    return real_kernel({call.node, inputs})[0];
  };
  return complex_of(on(real_part), on(imaginary_part));
}

Tensor complex_mean(const KernelCall& call, const Compute& real_kernel) {
  Tensor mean = part_by_part(call, real_kernel);
  if (call.input(0).size() == 0 && mean.size() > 0)
    unsupported("the mean of no complex numbers is not defined");
  return mean;
}

/// The adjoint that BatchMatMul can take of a factor is conjugated as well as transposed.
Tensor factor_of(const KernelCall& call, size_t slot) {
  const AttrValue* adjoint = call.node.find_attr(slot == 0 ? "adj_x" : "adj_y");
  refuse_complex_infinity(call.input(slot));
  return adjoint != nullptr && adjoint->boolean() ? conjugated(call.input(slot)) : call.input(slot);
}

/// An op that is linear in each of two factors takes four real products.
Tensor by_real_products(const KernelCall& call, const Compute& real_kernel) {
  if (call.inputs.size() != 2) return part_by_part(call, real_kernel);
  const Tensor a = factor_of(call, 0);
  const Tensor b = factor_of(call, 1);
  if (a.dtype() != b.dtype() || a.dtype() != output_dtype(call.node, 0)) {
    unsupported("complex factors and their product must have one type");
  }
  const Tensors left{real_part(a), imaginary_part(a)};
  const Tensors right{real_part(b), imaginary_part(b)};
  const auto product = [&](int i, int j) { return real_kernel({call.node, Tensors{left[i], right[j]}})[0]; };
  Tensor result = complex_of(subtract(product(0, 0), product(1, 1)), add(product(0, 1), product(1, 0)));
  refuse_complex_infinity(result);
  return result;
}

/// In complex128, so that each function is compiled once.
template <typename Function>
Tensor mapped_wide(const Tensor& x, Function function) {
  return map_elements<WideComplex>(cast_any(x, DType::complex128), function);
}

Tensor magnitudes(const Tensor& x) {
  return cast(mapped_wide(x, [](WideComplex z) { return std::abs(z); }), part_type(x.dtype()));
}

Tensor phases(const Tensor& x) {
  return cast(mapped_wide(x, [](WideComplex z) { return std::arg(z); }), part_type(x.dtype()));
}

Tensor complex_norm(const KernelCall& call, const Compute& real_kernel) {
  const Tensors inputs{magnitudes(call.input(0)), call.input(1)};
  return cast_any(real_kernel({call.node, inputs})[0], call.input(0).dtype());
}

template <typename Function>
ComplexCompute complex_unary(Function /*function*/) {
  return [](const KernelCall& call, const Compute& /*real_kernel*/) {
    const Tensor& x = call.input(0);
    Tensor y = cast_any(mapped_wide(x, Function{}), x.dtype());
    for (const Tensor& tensor : {x, y}) refuse_complex_infinity(tensor);
    return y;
  };
}

/// The only operand of Square stands for both.
template <typename Function>
ComplexCompute complex_binary(Function /*function*/) {
  return [](const KernelCall& call, const Compute& /*real_kernel*/) {
    Tensor y = apply_binary<ComplexTypes, Function>(call.inputs.front(), call.inputs.back());
    for (const Tensor& tensor : {call.inputs.front(), call.inputs.back(), y}) refuse_complex_infinity(tensor);
    return y;
  };
}

constexpr auto complex_quotient_or_zero = []<typename T>(T a, T b) {
  return b == T() || a * std::conj(b) == T() ? T() : a / b;
};

constexpr auto complex_power = []<typename T>(T base, T exponent) {
  if (base == T() && !(exponent.imag() == 0 && exponent.real() > 0)) {
    unsupported("a complex zero can only be raised to a positive power");
  }
  return base == T() ? T() : T(std::pow(WideComplex(base), WideComplex(exponent)));
};

std::map<std::string_view, ComplexCompute> complex_computes() {
  std::map<std::string_view, ComplexCompute> computes{
      {"Mean", complex_mean},
      {"EuclideanNorm", complex_norm},
      {"Mul", complex_binary(times)},
      {"Square", complex_binary(times)},
      {"Div", complex_binary(std::divides<>{})},
      {"RealDiv", complex_binary(std::divides<>{})},
      {"DivNoNan", complex_binary(complex_quotient_or_zero)},
      {"MulNoNan", complex_binary([]<typename T>(T a, T b) { return b == T() ? T() : a * b; })},
      {"SquaredDifference", complex_binary([](auto a, auto b) { return std::conj(a - b) * (a - b); })},
      {"Pow", complex_binary(complex_power)},
      {"Reciprocal", complex_unary([](WideComplex z) { return 1.0 / z; })},
      {"Inv", complex_unary([](WideComplex z) { return 1.0 / z; })},
      {"Sign", complex_unary([](WideComplex z) { return z == 0.0 ? WideComplex() : z / std::abs(z); })},
      {"Sqrt", complex_unary([](WideComplex z) { return std::sqrt(z); })},
      {"Rsqrt", complex_unary([](WideComplex z) { return 1.0 / std::sqrt(z); })},
      {"Exp", complex_unary([](WideComplex z) { return std::exp(z); })},
      {"Log", complex_unary([](WideComplex z) { return std::log(z); })},
      {"Sin", complex_unary([](WideComplex z) { return std::sin(z); })},
      {"Cos", complex_unary([](WideComplex z) { return std::cos(z); })},
      {"Tanh", complex_unary([](WideComplex z) { return std::tanh(z); })},
  };
  for (const char* op : {"Add", "AddV2", "AddN", "AccumulateNV2", "BiasAdd", "BiasAddV1", "Sub", "Neg", "Sum",
                         "Cumsum", "SegmentSum", "UnsortedSegmentSum"}) {
    computes[op] = part_by_part;
  }
  for (const char* op : {"MatMul", "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3", "Einsum"}) {
    computes[op] = by_real_products;
  }
  return computes;
}

/// The types of such an op's operand and result are separate attributes, which must suit each other.
Tensors as_declared(const KernelCall& call, const Tensor& result) {
  if (result.dtype() != output_dtype(call.node, 0)) {
    fail("{} cannot give {}", describe_type(call.input(0)), to_string(output_dtype(call.node, 0)));
  }
  return {result};
}

Tensors join_parts(const KernelCall& call) {
  constexpr auto joined_parts = []<typename T>(T real, T imaginary) { return std::complex(real, imaginary); };
  return as_declared(call, apply_binary<FloatTypes, decltype(joined_parts)>(call.input(0), call.input(1)));
}

template <Tensor (*function)(const Tensor&)>
Tensors of_complex(const KernelCall& call) {
  if (!is_complex(call.input(0).dtype())) unsupported("only complex numbers are supported");
  return as_declared(call, function(call.input(0)));
}

}  // namespace

void refuse_complex_infinity(const Tensor& tensor) {
  const Tensor parts = interleaved_parts(tensor);
  dispatch(FloatTypes{}, parts.dtype(), [&]<typename T>() {
    if (std::ranges::any_of(parts.values<T>(), [](T part) { return std::isinf(part); })) {
      unsupported("TensorFlow does not define this op's result where a complex number is infinite");
    }
  });
}

Kernel with_complex_operands(Kernel kernel) {
  static const std::map<std::string_view, ComplexCompute> computes = complex_computes();
  const auto found = computes.find(kernel.op);
  if (found == computes.end()) return kernel;
  kernel.compute = [complex = found->second, real = std::move(kernel.compute)](const KernelCall& call) {
    return !call.inputs.empty() && is_complex(call.input(0).dtype()) ? Tensors{complex(call, real)}
                                                                     : real(call);
  };
  return kernel;
}

std::vector<Kernel> complex_kernels() {
  return {
      {"Complex", join_parts, broadcast_facts},
      {"Real", of_complex<real_part>, like_first_input},
      {"Imag", of_complex<imaginary_part>, like_first_input},
      {"ComplexAbs", of_complex<magnitudes>, like_first_input},
      {"Angle", of_complex<phases>, like_first_input},
      {"Conj", of_complex<conjugated>, like_first_input},
  };
}

}  // namespace graft::numeric
