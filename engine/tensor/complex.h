#pragma once

#include <complex>

#include "engine/tensor/dispatch.h"
#include "engine/tensor/tensor.h"

// Complex tensors. `cast` and `to_doubles` refuse them, so that code written for real numbers cannot drop an
// imaginary part unnoticed.

namespace graft {

template <>
inline constexpr DType dtype_of<std::complex<float>> = DType::complex64;
template <>
inline constexpr DType dtype_of<std::complex<double>> = DType::complex128;
using ComplexTypes = Types<std::complex<float>, std::complex<double>>;

constexpr bool is_complex(DType type) { return type == DType::complex64 || type == DType::complex128; }
/// Of a complex type's real and imaginary parts.
constexpr DType part_type(DType type) { return type == DType::complex64 ? DType::float32 : DType::float64; }

/// A complex tensor's storage as floats, with one more axis for the two parts.
Tensor interleaved_parts(const Tensor& tensor);
Tensor real_part(const Tensor& tensor);
Tensor imaginary_part(const Tensor& tensor);
/// From two tensors of one shape, both float32 or both float64.
Tensor complex_of(const Tensor& real, const Tensor& imaginary);
/// A tensor that is not complex stays as it is.
Tensor conjugated(const Tensor& tensor);
/// As `cast`, but either type may be complex. A cast to another type keeps only the real part.
Tensor cast_any(const Tensor& tensor, DType dtype);

}  // namespace graft
