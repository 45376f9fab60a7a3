#pragma once

#include <cstdint>
#include <type_traits>

#include "engine/tensor/dispatch.h"
#include "engine/tensor/tensor.h"

/// Compiles a hot loop for wider vectors too; the processor chooses at start-up. The bits are the same.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define GRAFT_VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define GRAFT_VECTORIZED
#endif

namespace graft::numeric {

/// What kernels compute in. Narrower integers go through int64 and wrap when they are cast back.
using WideTypes = Types<float, double, int64_t, uint64_t>;
using WideIntegerTypes = Types<int64_t, uint64_t>;

/// As one of the wide types if it is an integer; otherwise as it is.
Tensor widened(const Tensor& tensor);
/// Undoes `widened` on a result. Results that are not integers, such as comparisons, stay as they are.
Tensor narrowed(const Tensor& result, DType dtype);
/// Rounds a float32 intermediate result as a kernel that computes in `dtype` would.
Tensor rounded_as(const Tensor& tensor, DType dtype);
/// For kernels whose answer to NaN is an accident of how TensorFlow was compiled. Throws Unsupported.
void refuse_nan(const Tensor& tensor);
/// Scalars of the type: its least and greatest finite values.
Tensor lowest_of(DType dtype);
Tensor highest_of(DType dtype);

/// Signed overflow is undefined, so integers are added and multiplied without a sign.
template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

inline constexpr auto plus = []<typename T>(T a, T b) { return T(Wrapping<T>(a) + Wrapping<T>(b)); };
inline constexpr auto minus = []<typename T>(T a, T b) { return T(Wrapping<T>(a) - Wrapping<T>(b)); };
inline constexpr auto times = []<typename T>(T a, T b) { return T(Wrapping<T>(a) * Wrapping<T>(b)); };
inline constexpr auto negated = []<typename T>(T x) { return T(-Wrapping<T>(x)); };

template <typename T>
bool is_nan(T x) {
  if constexpr (std::is_floating_point_v<T>) return __builtin_isnan(x);
  return false;
}

template <typename T>
bool is_negative(T x) {
  if constexpr (std::is_signed_v<T>) return x < 0;
  return false;
}

/// NaN if either is; `a` on a tie.
inline constexpr auto larger = []<typename T>(T a, T b) { return is_nan(b) ? b : a < b ? b : a; };
inline constexpr auto smaller = []<typename T>(T a, T b) { return is_nan(b) ? b : b < a ? b : a; };

}  // namespace graft::numeric
