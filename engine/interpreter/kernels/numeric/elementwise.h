#pragma once

#include <string>
#include <type_traits>
#include <utility>

#include "engine/base/parallel.h"
#include "engine/interpreter/kernels/numeric/arithmetic.h"
#include "engine/interpreter/kernels/numeric/operands.h"
#include "engine/interpreter/kernels/numeric/strided.h"

/// Turns functions of elements into kernels. All that need not know the function or the type is compiled
/// once, so that each op adds only its loops.
namespace graft::numeric {

using UnaryFunction = Tensor (*)(const Tensor&);
using BinaryFunction = Tensor (*)(const Tensor&, const Tensor&);
/// Computes `count` results. Each step is 1, or 0 for an operand that repeats.
using BinaryLoop = void (*)(const void* a, int64_t a_step, const void* b, int64_t b_step, void* out,
                            int64_t count);

/// Runs the loop over the broadcast of two tensors of one type.
Tensor run_broadcast(const Tensor& a, const Tensor& b, DType result, BinaryLoop loop);
/// Both widen narrow integers for the function, and narrow its result.
Kernel unary_kernel(const char* op, UnaryFunction function);
Kernel binary_kernel(const char* op, BinaryFunction function);
/// Also works out the elements of a short integer result, as far as those of the operands are known.
Facts broadcast_facts(const ShapeCall& call);

template <typename Function, typename Result>
GRAFT_VECTORIZED void map_floats(const float* __restrict from, Function function, Result* __restrict to,
                                 int64_t count) {
  for (int64_t i = 0; i < count; ++i) to[i] = function(from[i]);
}

template <typename T, typename Function>
Tensor map_elements(const Tensor& x, Function function) {
  using Result = std::invoke_result_t<Function, T>;
  Tensor y = Tensor::uninitialized(dtype_of<Result>, x.dims());
  const T* from = x.values<T>().data();
  Result* to = y.mutable_values<Result>().data();
  // Large tensors are mostly float32, and each tuned loop lengthens the build.
  if constexpr (std::is_same_v<T, float>) {
    parallel_stretches(x.size(), 1, [&](int64_t first, int64_t end) {
      map_floats(from + first, function, to + first, end - first);
    });
  } else {
    for (int64_t i = 0; i < x.size(); ++i) to[i] = function(from[i]);
  }
  return y;
}

template <typename Function, typename Result>
GRAFT_VECTORIZED void combine_floats(const float* a, int64_t a_step, const float* b, int64_t b_step,
                                     Result* __restrict to, int64_t count) {
  constexpr Function function{};
  if (a_step == 0) {
    for (int64_t i = 0; i < count; ++i) to[i] = function(*a, b[i]);
  } else if (b_step == 0) {
    for (int64_t i = 0; i < count; ++i) to[i] = function(a[i], *b);
  } else {
    for (int64_t i = 0; i < count; ++i) to[i] = function(a[i], b[i]);
  }
}

template <typename T, typename Function>
void binary_loop(const void* left, int64_t a_step, const void* right, int64_t b_step, void* out,
                 int64_t count) {
  const T* a = static_cast<const T*>(left);
  const T* b = static_cast<const T*>(right);
  auto* __restrict to = static_cast<std::invoke_result_t<Function, T, T>*>(out);
  if constexpr (std::is_same_v<T, float>) {
    combine_floats<Function>(a, a_step, b, b_step, to, count);
  } else {
    for (; count > 0; --count, a += a_step, b += b_step) *to++ = Function{}(*a, *b);
  }
}

template <typename TypeList, typename Function>
Tensor apply_unary(const Tensor& x) {
  return dispatch(TypeList{}, x.dtype(), [&]<typename T>() { return map_elements<T>(x, Function{}); });
}

template <typename TypeList, typename Function>
Tensor apply_binary(const Tensor& a, const Tensor& b) {
  const auto [result, loop] = dispatch(TypeList{}, a.dtype(), []<typename T>() {
    return std::pair<DType, BinaryLoop>(dtype_of<std::invoke_result_t<Function, T, T>>,
                                        binary_loop<T, Function>);
  });
  return run_broadcast(a, b, result, loop);
}

/// The kernel of a lambda without captures, for the types in the list.
template <typename TypeList, typename Function>
Kernel unary(const char* op, Function /*function*/) {
  return unary_kernel(op, apply_unary<TypeList, Function>);
}

template <typename TypeList, typename Function>
Kernel binary(const char* op, Function /*function*/) {
  return binary_kernel(op, apply_binary<TypeList, Function>);
}

/// Broadcasting arithmetic on the wide types.
Tensor add(const Tensor& a, const Tensor& b);
Tensor subtract(const Tensor& a, const Tensor& b);
Tensor multiply(const Tensor& a, const Tensor& b);
Tensor divide(const Tensor& a, const Tensor& b);
Tensor maximum(const Tensor& a, const Tensor& b);
Tensor minimum(const Tensor& a, const Tensor& b);
Tensor leaky_relu(const Tensor& x, float alpha);

}  // namespace graft::numeric
