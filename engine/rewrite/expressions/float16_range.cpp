#include "engine/rewrite/expressions/float16_range.h"

#include <algorithm>
#include <cmath>

#include "engine/base/vectors.h"
#include "engine/tensor/convert.h"

namespace graft {

bool leaves_float16_range(const Node& node, const Tensors& inputs, const Tensor& result) {
  constexpr double smallest_normal_float16 = 0x1p-14;
  constexpr double most_error = 0x1p-8;
  if (result.dtype() != DType::float16 || node.attrs.find("T") == nullptr ||
      node.op->rounding == Op::Rounding::exact)
    return false;
  Node wide = node;
  wide.attrs.set("T", DType::float32);
  const auto widened = [](const Tensor& input) {
    return input.dtype() == DType::float16 ? cast(input, DType::float32) : input;
  };
  const std::vector<double> exact = to_doubles(evaluate(wide, mapped(inputs, widened))[0]);
  const std::vector<double> rounded = to_doubles(result);
  const auto weights = std::ranges::find(inputs, result.size(), &Tensor::size);
  const std::vector<double> before = weights != inputs.end() ? to_doubles(*weights) : std::vector<double>();
  for (size_t i = 0; i < exact.size(); ++i) {
    if (std::isinf(exact[i]) != std::isinf(rounded[i])) return true;
    const bool was_subnormal = !before.empty() && std::abs(before[i]) < smallest_normal_float16;
    if (!was_subnormal && std::abs(rounded[i] - exact[i]) > most_error * std::abs(exact[i])) return true;
  }
  return false;
}

}  // namespace graft
