#include "engine/interpreter/kernels/numeric/arithmetic.h"

#include <limits>

#include "engine/tensor/convert.h"

namespace graft::numeric {
namespace {

Tensor finite_bound(DType dtype, bool highest) {
  if (dtype == DType::float16 || dtype == DType::bfloat16) {
    const float bound = dtype == DType::float16 ? 0x1.ffcp15F : 0x1.fep127F;
    return cast(Tensor::scalar(highest ? bound : -bound), dtype);
  }
  Tensor bound = Tensor::uninitialized(dtype, {});
  dispatch(NumberTypes{}, dtype, [&]<typename T>() {
    bound.mutable_values<T>()[0] = highest ? std::numeric_limits<T>::max() : std::numeric_limits<T>::lowest();
  });
  return bound;
}

}  // namespace

Tensor widened(const Tensor& tensor) {
  return is_integer(tensor.dtype()) && tensor.dtype() != DType::uint64 ? cast(tensor, DType::int64) : tensor;
}

Tensor narrowed(const Tensor& result, DType dtype) {
  return is_integer(result.dtype()) ? cast(result, dtype) : result;
}

Tensor rounded_as(const Tensor& tensor, DType dtype) { return cast(cast(tensor, dtype), tensor.dtype()); }

void refuse_nan(const Tensor& tensor) {
  if (!is_floating(tensor.dtype())) return;
  dispatch(FloatTypes{}, tensor.dtype(), [&]<typename T>() {
    int found = 0;
    for (const T value : tensor.values<T>()) found |= int{is_nan(value)};
    if (found != 0) unsupported("TensorFlow does not define this op's result for NaN");
  });
}

Tensor lowest_of(DType dtype) { return finite_bound(dtype, false); }
Tensor highest_of(DType dtype) { return finite_bound(dtype, true); }

}  // namespace graft::numeric
