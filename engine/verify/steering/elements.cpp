#include "engine/verify/steering/elements.h"

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>

#include "engine/tensor/dispatch.h"

namespace graft {
namespace {

using RealTypes = Types<float, int32_t, int64_t, bool, double, Float16, BFloat16, int8_t, int16_t, uint8_t,
                        uint16_t, uint32_t, uint64_t>;

template <typename T>
T nearest_in_type(Number number) {
  if constexpr (std::is_integral_v<T>) {
    const Range range = range_of_type(dtype_of<T>);
    return std::isnan(number) ? T{} : static_cast<T>(std::clamp(std::round(number), range.low, range.high));
  } else if constexpr (std::is_class_v<T>) {
    return T(static_cast<float>(number));
  } else {
    return static_cast<T>(number);
  }
}

void set_element(Tensor& tensor, int64_t index, const Element& element) {
  if (tensor.dtype() == DType::string) {
    tensor.mutable_values<std::string>()[index] = as_text(element);
    return;
  }
  dispatch(RealTypes{}, tensor.dtype(),
           [&]<typename T>() { tensor.mutable_values<T>()[index] = nearest_in_type<T>(as_number(element)); });
}

}  // namespace

Range below(Number bound) { return {-infinite, std::nextafter(bound, -infinite)}; }
Range above(Number bound) { return {std::nextafter(bound, infinite), infinite}; }

bool holds_numbers(DType dtype) { return is_floating(dtype) || is_integer(dtype) || dtype == DType::boolean; }

Range range_of_type(DType dtype) {
  if (dtype == DType::boolean) return {0, 1};
  if (!is_integer(dtype)) return {};
  return dispatch(IntegerTypes{}, dtype, []<typename T>() {
    return Range{static_cast<Number>(std::numeric_limits<T>::min()),
                 static_cast<Number>(std::numeric_limits<T>::max())};
  });
}

Number number_at(const Tensor& tensor, int64_t index) {
  return dispatch(RealTypes{}, tensor.dtype(), [&]<typename T>() -> Number {
    using Plain = std::conditional_t<std::is_class_v<T>, float, T>;
    return static_cast<Plain>(tensor.values<T>()[index]);
  });
}

Element element_at(const Tensor& tensor, int64_t index) {
  if (tensor.dtype() == DType::string) return tensor.values<std::string>()[index];
  return number_at(tensor, index);
}

Number as_number(const Element& element) {
  const std::string* text = std::get_if<std::string>(&element);
  return text != nullptr ? std::strtold(text->c_str(), nullptr) : std::get<Number>(element);
}

std::string as_text(const Element& element) {
  const Number* number = std::get_if<Number>(&element);
  if (number == nullptr) return std::get<std::string>(element);
  const bool is_whole = *number == std::round(*number) && range_of_type(DType::int64).contains(*number);
  return is_whole ? fmt::format("{}", static_cast<int64_t>(*number))
                  : fmt::format("{:.7g}", static_cast<double>(*number));
}

double distance(const Element& a, const Element& b) {
  constexpr double farthest = 1e3;
  if (a == b) return 0;
  if (!std::holds_alternative<Number>(a) || !std::holds_alternative<Number>(b)) return 1;
  const Number x = std::get<Number>(a);
  const Number y = std::get<Number>(b);
  if (std::isnan(x) || std::isnan(y)) return std::isnan(x) && std::isnan(y) ? 0 : 2 * farthest;
  return std::min(std::log1p(static_cast<double>(std::abs(x - y))), farthest);
}

Tensor tensor_of(DType dtype, const Dims& dims, std::span<const Element> elements) {
  Tensor tensor = Tensor::uninitialized(dtype, dims);
  for (int64_t index = 0; index < tensor.size(); ++index) set_element(tensor, index, elements[index]);
  return tensor;
}

Tensor edited(const Tensor& tensor, const Edits& edits) {
  Tensor copy = Tensor::uninitialized(tensor.dtype(), tensor.dims());
  copy_elements(tensor, 0, copy, 0, tensor.size());
  for (const auto& [index, element] : edits) set_element(copy, index, element);
  return copy;
}

Dims elementwise_dims(const Node& node, size_t slot, size_t count) {
  const auto length = static_cast<int64_t>(count);
  return slot == 1 && node.op->name.starts_with("BiasAdd") ? Dims{length} : Dims{1, length};
}

int64_t broadcast_index(const Tensor& operand, const Tensor& result, int64_t index) {
  if (operand.size() == result.size()) return index;
  int64_t source = 0;
  int64_t stride = 1;
  for (int axis = -1; -axis <= std::min(operand.rank(), result.rank()); --axis) {
    source += index % result.dim(axis) % operand.dim(axis) * stride;
    index /= result.dim(axis);
    stride *= operand.dim(axis);
  }
  return source;
}

}  // namespace graft
