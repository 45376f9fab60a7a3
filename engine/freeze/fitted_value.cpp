#include <cmath>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/freeze/value_targets.h"
#include "engine/io/feeds.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

/// In pieces, so that a large table is never held as doubles.
void check_no_overflow(const Tensor& given, const Tensor& converted) {
  constexpr int64_t piece = 1 << 16;
  for (int64_t start = 0; start < given.size(); start += piece) {
    const Dims dims{std::min(piece, given.size() - start)};
    const std::vector<double> before = to_doubles(given.part(start, dims));
    const std::vector<double> after = to_doubles(converted.part(start, dims));
    for (size_t i = 0; i < before.size(); ++i) {
      if (std::isfinite(before[i]) && !std::isfinite(after[i]))
        fail("{} is too large for {}", before[i], to_string(converted.dtype()));
    }
  }
}

Tensor array_as(const Tensor& given, DType dtype) {
  if (!given.valid()) fail("the value is no tensor");
  if (dtype == DType::invalid || given.dtype() == dtype) return given;
  const bool are_floats = is_floating(given.dtype()) && is_floating(dtype);
  if (!are_floats && !(is_integer(given.dtype()) && is_integer(dtype))) {
    throw Error(fmt::format("it is {}, but the value is {}", to_string(dtype), describe_type(given)),
                fmt::format("save the array as {}", to_string(dtype)));
  }
  Tensor converted = converted_feed(given, dtype);
  if (converted.dtype() != dtype) fail("the value has numbers that {} cannot hold", to_string(dtype));
  if (are_floats) check_no_overflow(given, converted);
  return converted;
}

Tensor literal_as(const std::string& text, DType dtype) {
  const std::string lower = lowercase(text);
  const bool has_truth = lower.find("true") != std::string::npos || lower.find("false") != std::string::npos;
  if (has_truth && (is_floating(dtype) || is_integer(dtype)))
    fail("'{}' is not of type {}", text, to_string(dtype));
  if (has_truth && dtype == DType::invalid && parse_feed_literal(text, dtype).dtype() != DType::string)
    dtype = DType::boolean;
  Tensor value = parse_feed_literal(text, dtype);
  if (is_floating(dtype)) check_no_overflow(parse_feed_literal(text, DType::float64), value);
  return value;
}

}  // namespace

Tensor fitted_value(const std::variant<std::string, Tensor>& value, DType dtype, const Shape& shape) {
  const std::string* text = std::get_if<std::string>(&value);
  Tensor fitted = text != nullptr ? literal_as(*text, dtype) : array_as(std::get<Tensor>(value), dtype);
  if (shape.is_compatible_with(fitted.dims())) return fitted;
  const Dims reversed(fitted.dims().rbegin(), fitted.dims().rend());
  throw Error(fmt::format("it has the shape {}, but the value has {}", to_string(shape),
                          to_string(Shape(fitted.dims()))),
              shape.is_compatible_with(reversed) ? "is the array transposed?" : "");
}

}  // namespace graft
