#include "engine/rewrite/expressions/float16_range.h"

#include <algorithm>
#include <cmath>

#include "engine/base/vectors.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

/// Whether some slice across the axis holds only subnormal numbers, and not the right ones.
bool has_faded_slice(const std::vector<double>& exact, const std::vector<double>& rounded, int64_t slices,
                     int64_t stride) {
  constexpr double smallest_normal_float16 = 0x1p-14;
  std::vector<double> peaks(slices);
  std::vector<bool> is_inexact(slices);
  for (int64_t i = 0; i < std::ssize(exact); ++i) {
    const int64_t slice = i / stride % slices;
    peaks[slice] = std::max(peaks[slice], std::abs(exact[i]));
    if (exact[i] != rounded[i]) is_inexact[slice] = true;
  }
  for (int64_t slice = 0; slice < slices; ++slice) {
    if (is_inexact[slice] && peaks[slice] < smallest_normal_float16) return true;
  }
  return false;
}

}  // namespace

bool leaves_float16_range(const Node& node, const Tensors& inputs, const Tensor& result) {
  const AttrValue* type = node.attrs.find("T");
  if (result.dtype() != DType::float16 || result.size() == 0 || type == nullptr ||
      node.op->rounding == Op::Rounding::exact)
    return false;
  Node wide = node;
  wide.attrs.set("T", DType::float32);
  const auto widened = [](const Tensor& input) {
    return input.dtype() == DType::float16 ? cast(input, DType::float32) : input;
  };
  const std::vector<double> exact = to_doubles(evaluate(wide, mapped(inputs, widened))[0]);
  const std::vector<double> rounded = to_doubles(result);
  if (!std::ranges::equal(
          exact, rounded, {}, [](double x) { return std::isinf(x); }, [](double x) { return std::isinf(x); }))
    return true;
  const int64_t columns = result.rank() > 0 ? result.dim(-1) : 1;
  return has_faded_slice(exact, rounded, columns, 1) ||
         (result.rank() > 1 && has_faded_slice(exact, rounded, result.dim(-2), columns));
}

}  // namespace graft
