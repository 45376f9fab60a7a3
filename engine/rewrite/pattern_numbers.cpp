#include "engine/rewrite/pattern_numbers.h"

#include <algorithm>
#include <cmath>

#include "engine/tensor/convert.h"

namespace graft {
namespace {

bool holds_numbers(const Constant& constant) {
  return !constant.is_opaque() && (is_floating(constant.dtype()) || is_integer(constant.dtype()));
}

double rounded_to(DType dtype, double number) { return to_doubles(cast(Tensor::scalar(number), dtype))[0]; }

bool is_filled_with(const Constant& constant, double number) {
  if (constant.size() == 0) return false;
  const double wanted = is_floating(constant.dtype()) ? rounded_to(constant.dtype(), number) : number;
  const Tensor& stored = constant.stored();
  if (stored.size() == 0) return wanted == 0;
  if (to_doubles(stored.part(0, {}))[0] != wanted) return false;
  return std::ranges::count(to_doubles(stored), wanted) == stored.size();
}

bool holds_values(const Constant& constant, const Tensor& values) {
  const DType dtype = constant.dtype();
  return constant.dims() == values.dims() &&
         to_doubles(constant.tensor()) == to_doubles(is_floating(dtype) ? cast(values, dtype) : values);
}

}  // namespace

bool fits_numbers(const InputPattern& wanted, const Constant& constant) {
  if (!holds_numbers(constant)) return false;
  return wanted.values.valid() ? holds_values(constant, wanted.values)
                               : is_filled_with(constant, wanted.number);
}

std::array<float, 3> roundings_of(double number) {
  const auto as = [&](DType dtype) { return static_cast<float>(rounded_to(dtype, number)); };
  return {as(DType::float32), as(DType::float16), as(DType::bfloat16)};
}

std::optional<float> first_element(const Constant& constant) {
  if (!holds_numbers(constant)) return std::nullopt;
  const Tensor& stored = constant.stored();
  const auto first = static_cast<float>(stored.size() == 0 ? 0 : to_doubles(stored.part(0, {}))[0]);
  return std::isnan(first) ? std::nullopt : std::optional(first);
}

}  // namespace graft
