#include "engine/tensor/complex.h"

#include "engine/tensor/convert.h"

namespace graft {
namespace {

Tensor part_of(const Tensor& tensor, bool imaginary) {
  return dispatch(ComplexTypes{}, tensor.dtype(), [&]<typename T>() {
    Tensor part = Tensor::uninitialized(part_type(tensor.dtype()), tensor.dims());
    auto* next = part.mutable_values<typename T::value_type>().data();
    for (const T value : tensor.values<T>()) *next++ = imaginary ? value.imag() : value.real();
    return part;
  });
}

}  // namespace

Tensor interleaved_parts(const Tensor& tensor) {
  if (!is_complex(tensor.dtype())) fail("expected complex numbers but got {}", describe_type(tensor));
  Dims dims = tensor.dims();
  dims.push_back(2);
  return Tensor::view(part_type(tensor.dtype()), dims, std::make_shared<Tensor>(tensor), tensor.bytes());
}

Tensor real_part(const Tensor& tensor) { return part_of(tensor, false); }
Tensor imaginary_part(const Tensor& tensor) { return part_of(tensor, true); }

Tensor complex_of(const Tensor& real, const Tensor& imaginary) {
  if (real.dims() != imaginary.dims()) {
    fail("{} and {} are not the parts of one tensor", describe_type(real), describe_type(imaginary));
  }
  return dispatch(FloatTypes{}, real.dtype(), [&]<typename T>() {
    Tensor result = Tensor::uninitialized(dtype_of<std::complex<T>>, real.dims());
    const T* first = real.values<T>().data();
    const T* second = imaginary.values<T>().data();
    for (std::complex<T>& value : result.mutable_values<std::complex<T>>()) value = {*first++, *second++};
    return result;
  });
}

Tensor conjugated(const Tensor& tensor) {
  if (!is_complex(tensor.dtype())) return tensor;
  return dispatch(ComplexTypes{}, tensor.dtype(), [&]<typename T>() {
    Tensor result = Tensor::uninitialized(tensor.dtype(), tensor.dims());
    T* next = result.mutable_values<T>().data();
    for (const T value : tensor.values<T>()) *next++ = std::conj(value);
    return result;
  });
}

Tensor cast_any(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  const bool has_parts = is_complex(tensor.dtype());
  const Tensor real = has_parts ? real_part(tensor) : tensor;
  if (!is_complex(dtype)) return cast(real, dtype);
  const DType part = part_type(dtype);
  return complex_of(cast(real, part),
                    has_parts ? cast(imaginary_part(tensor), part) : Tensor::zeros(part, tensor.dims()));
}

}  // namespace graft
