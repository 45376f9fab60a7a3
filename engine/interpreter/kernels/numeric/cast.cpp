#include <bit>
#include <limits>

#include "engine/interpreter/kernels/numeric/elementwise.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/tensor/complex.h"
#include "engine/tensor/convert.h"

namespace graft::numeric {
namespace {

int significand_bits(DType dtype) {
  switch (dtype) {
    case DType::bfloat16: return 8;
    case DType::float16: return 11;
    case DType::float32: return std::numeric_limits<float>::digits;
    default: return std::numeric_limits<double>::digits;
  }
}

/// Clears the bits that the narrower type lacks, so that the cast rounds towards zero.
Tensor truncated_for(const Tensor& x, DType target) {
  if (x.dtype() != DType::float32 && x.dtype() != DType::float64) return x;
  if (x.dtype() == DType::float64 && target == DType::bfloat16) return x;  // TensorFlow rounds regardless.
  const int lost = significand_bits(x.dtype()) - significand_bits(target);
  if (lost <= 0) return x;
  return dispatch(FloatTypes{}, x.dtype(), [&]<typename T>() {
    using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    return map_elements<T>(x, [lost](T value) {
      return is_nan(value) ? value : std::bit_cast<T>(std::bit_cast<Bits>(value) >> lost << lost);
    });
  });
}

Tensors compute_cast(const KernelCall& call) {
  const DType target = call.attr("DstT").dtype();
  const Tensor& x = call.input(0);
  if (!call.attr("Truncate").boolean()) return {cast_any(x, target)};
  if (is_complex(x.dtype()) || is_complex(target)) unsupported("truncating complex numbers is not supported");
  return {cast(truncated_for(x, target), target)};
}

Facts cast_facts(const ShapeCall& call) {
  Facts facts = like_first_input(call);
  const DType target = call.attr("DstT").dtype();
  if (!is_integer(target) || !is_integer(call.attr("SrcT").dtype())) return facts;
  std::optional<KnownElements> elements = known_elements(call.input(0));
  if (!elements) return facts;
  for (std::optional<int64_t>& element : *elements) {
    if (element) element = to_integer(cast(Tensor::scalar(*element), target));
  }
  facts[0].elements = std::move(elements);
  return facts;
}

}  // namespace

std::vector<Kernel> cast_kernels() {
  return {{"Cast", compute_cast, cast_facts, Kernel::ShortFloats::untouched}};
}

}  // namespace graft::numeric
