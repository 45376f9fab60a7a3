#pragma once

#include <type_traits>

#include "engine/base/error.h"
#include "engine/tensor/dtype.h"

namespace graft {

template <typename... Ts>
struct Types {};

using FloatTypes = Types<float, double>;
using IntegerTypes = Types<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t>;
/// The types that C++ computes with. The 16-bit floats are widened to float first.
using NumberTypes =
    Types<float, double, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t>;

/// Calls `body.operator()<T>()` for the type among `Ts` that `dtype` names:
///
///     dispatch(FloatTypes{}, x.dtype(), [&]<typename T>() { ... x.values<T>() ... });
template <typename First, typename... Rest, typename Body>
auto dispatch(Types<First, Rest...> /*types*/, DType dtype, const Body& body) {
  if (dtype == dtype_of<First>) return body.template operator()<First>();
  if constexpr (sizeof...(Rest) > 0) {
    return dispatch(Types<Rest...>{}, dtype, body);
  } else {
    unsupported("type {} is not supported", to_string(dtype));
  }
}

}  // namespace graft
