#include "engine/tensor/convert.h"

#include <limits>

#include "engine/tensor/complex.h"
#include "engine/tensor/dispatch.h"

namespace graft {
namespace {

using CastableTypes =
    Types<float, double, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, bool>;
using ShortFloatTypes = Types<Float16, BFloat16>;

bool is_short_float(DType dtype) { return dtype == DType::float16 || dtype == DType::bfloat16; }

template <typename To, typename From>
To convert_element(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    // Out of range is undefined in C++, and so in TensorFlow. This is what it gives on x86.
    using Wide = std::conditional_t<(sizeof(To) < 4 || std::is_same_v<To, int32_t>), int32_t, int64_t>;
    constexpr auto lowest = static_cast<From>(std::numeric_limits<Wide>::min());
    if (std::is_same_v<To, uint64_t> && value >= -lowest && value < -2 * lowest)
      return static_cast<To>(value);
    const bool fits = value >= lowest && value < -lowest;
    return static_cast<To>(fits ? static_cast<Wide>(value) : std::numeric_limits<Wide>::min());
  } else {
    return static_cast<To>(value);
  }
}

template <typename To, typename From>
Tensor convert_elements(const Tensor& tensor) {
  Tensor result = Tensor::uninitialized(dtype_of<To>, tensor.dims());
  const From* from = tensor.values<From>().data();
  To* to = result.mutable_values<To>().data();
  for (int64_t i = 0; i < tensor.size(); ++i) to[i] = convert_element<To>(from[i]);
  return result;
}

template <typename T>
std::string format_real(T value) {
  std::string text = fmt::format("{}", value);
  if (text == "-nan") return "nan";
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string format_complex(const Tensor& element) {
  const std::string imaginary = format_element(imaginary_part(element), 0);
  return format_element(real_part(element), 0) + (imaginary.starts_with('-') ? "" : "+") + imaginary + "j";
}

/// Returns false once `left` has run out.
bool append_values(const Tensor& tensor, int axis, int64_t& next, int64_t& left, std::string& text) {
  if (axis == tensor.rank()) {
    text += format_element(tensor, next++);
    return true;
  }
  text += '[';
  bool whole = true;
  for (int64_t i = 0; whole && i < tensor.dim(axis); ++i) {
    if (i > 0) text += ", ";
    const bool is_leaf = axis + 1 == tensor.rank() || tensor.dim(axis + 1) == 0;
    if (is_leaf && left-- <= 0) {
      text += "...";
      whole = false;
    } else {
      whole = append_values(tensor, axis + 1, next, left, text);
    }
  }
  text += ']';
  return whole;
}

}  // namespace

Tensor cast(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  if (is_short_float(tensor.dtype())) {
    const auto widen = [&]<typename From>() { return convert_elements<float, From>(tensor); };
    return cast(dispatch(ShortFloatTypes{}, tensor.dtype(), widen), dtype);
  }
  if (is_short_float(dtype)) {
    const Tensor wide = cast(tensor, DType::float32);
    return dispatch(ShortFloatTypes{}, dtype,
                    [&]<typename To>() { return convert_elements<To, float>(wide); });
  }
  return dispatch(CastableTypes{}, tensor.dtype(), [&]<typename From>() {
    return dispatch(CastableTypes{}, dtype,
                    [&]<typename To>() { return convert_elements<To, From>(tensor); });
  });
}

std::vector<int64_t> to_integers(const Tensor& tensor) {
  if (!is_integer(tensor.dtype())) fail("expected integers but got {}", describe_type(tensor));
  return dispatch(IntegerTypes{}, tensor.dtype(), [&]<typename T>() {
    const std::span<const T> values = tensor.values<T>();
    return std::vector<int64_t>(values.begin(), values.end());
  });
}

int64_t to_integer(const Tensor& tensor) {
  if (tensor.size() != 1) fail("expected one integer but got {}", describe_type(tensor));
  return to_integers(tensor)[0];
}

std::vector<double> to_doubles(const Tensor& tensor) {
  const Tensor wide = cast(tensor, DType::float64);
  const std::span<const double> values = wide.values<double>();
  return {values.begin(), values.end()};
}

std::string format_element(const Tensor& tensor, int64_t index) {
  const Tensor element = tensor.part(index, {});
  const DType dtype = tensor.dtype();
  if (dtype == DType::string) return quoted_text(element.item<std::string>());
  if (dtype == DType::boolean) return element.item<bool>() ? "true" : "false";
  if (dtype == DType::uint64) return std::to_string(element.item<uint64_t>());
  if (dtype == DType::float64) return format_real(element.item<double>());
  if (is_integer(dtype)) return std::to_string(to_integer(element));
  if (is_floating(dtype)) return format_real(cast(element, DType::float32).item<float>());
  if (is_complex(dtype)) return format_complex(element);
  return "<" + to_string(dtype) + ">";
}

std::string format_values(const Tensor& tensor, int64_t most) {
  std::string text;
  int64_t next = 0;
  append_values(tensor, 0, next, most, text);
  return text;
}

std::string quoted_text(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (letter == '\'' || letter == '\\') quoted += '\\';
    quoted += byte < 0x20 || byte > 0x7E ? fmt::format("\\x{:02x}", byte) : std::string(1, letter);
  }
  return quoted + "'";
}

}  // namespace graft
