#include "engine/notation/literals.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <random>

#include "engine/base/limits.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/notation/node_typing.h"

namespace graft {
namespace {

Dims written_dims(const Syntax& syntax) {
  return blaming(syntax.span, [&] {
    Dims dims = written_attr(syntax).integers();
    element_count(dims);
    return dims;
  });
}

/// The elements of nested lists. Returns false once `...` has ended them.
bool flatten(const Syntax& syntax, const Dims& dims, size_t axis, std::vector<const Syntax*>& elements) {
  if (syntax.kind == Syntax::Kind::ellipsis) return false;
  if (syntax.kind != Syntax::Kind::literal && syntax.kind != Syntax::Kind::list) {
    fail_at(syntax.span, "a constant holds only numbers, bools or texts");
  }
  if (axis == dims.size() && syntax.kind == Syntax::Kind::literal) {
    elements.push_back(&syntax);
    return true;
  }
  for (const Syntax& item : syntax.operands) {
    if (axis < dims.size() && !flatten(item, dims, axis + 1, elements)) return false;
  }
  if (axis == dims.size() || syntax.kind != Syntax::Kind::list || std::ssize(syntax.operands) != dims[axis]) {
    fail_at(syntax.span, "the lists of a constant must be of equal length");
  }
  return true;
}

template <typename T>
std::optional<Tensor> elements_as(const std::vector<const Syntax*>& elements,
                                  std::optional<T> (*read)(const Syntax&)) {
  std::vector<T> values;
  for (const Syntax* element : elements) {
    std::optional<T> value = read(*element);
    if (!value) return std::nullopt;
    values.push_back(std::move(*value));
  }
  return Tensor::of<T>({std::ssize(values)}, values);
}

template <typename T>
std::optional<T> literal_as(const Syntax& syntax) {
  const T* value = std::get_if<T>(&syntax.literal);
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

std::optional<uint64_t> unsigned_literal(const Syntax& syntax) {
  uint64_t value = 0;
  const char* end = syntax.text.data() + syntax.text.size();
  const auto [stop, problem] = std::from_chars(syntax.text.data(), end, value);
  return syntax.number() && problem == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

Tensor tensor_of_elements(const std::vector<const Syntax*>& elements) {
  if (auto tensor = elements_as<int64_t>(elements, literal_as<int64_t>)) return *tensor;
  if (auto tensor = elements_as<uint64_t>(elements, unsigned_literal)) return *tensor;
  if (auto tensor = elements_as<double>(elements, [](const Syntax& syntax) { return syntax.number(); }))
    return *tensor;
  if (auto tensor = elements_as<bool>(elements, literal_as<bool>)) return *tensor;
  if (auto tensor = elements_as<std::string>(elements, literal_as<std::string>)) return *tensor;
  fail("a constant holds numbers, bools or texts, and only one of these");
}

double number_argument(const Syntax& call, std::string_view name, double otherwise) {
  const Syntax* value = call.keyword(name);
  if (value != nullptr && !value->number()) fail_at(value->span, fmt::format("'{}' is a number", name));
  return value != nullptr ? *value->number() : otherwise;
}

}  // namespace

AttrValue attr_of_literal(const Literal& literal) {
  return std::visit(
      []<typename T>(const T& value) -> AttrValue {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return {};
        } else if constexpr (std::is_same_v<T, double>) {
          return static_cast<float>(value);
        } else {
          return value;
        }
      },
      literal);
}

AttrValue written_attr(const Syntax& syntax) {
  const bool is_word = syntax.kind == Syntax::Kind::name;
  if (syntax.kind == Syntax::Kind::list) return mapped(syntax.operands, written_attr);
  if (syntax.kind == Syntax::Kind::literal) return attr_of_literal(syntax.literal);
  if (syntax.kind == Syntax::Kind::unknown) return unknown_dim;
  if (is_word && parse_dtype(syntax.text)) return *parse_dtype(syntax.text);
  if (syntax.kind == Syntax::Kind::placeholder) return AttrPlaceholder{syntax.text};
  if (syntax.is_call("Const") || syntax.is_call("random")) {
    const WrittenConstant constant(syntax, 0);
    return constant.as(constant.dtype());
  }
  if (syntax.is_call("shape") && syntax.operands.size() == 1) {
    if (syntax.operands[0].kind == Syntax::Kind::unknown) return Shape();
    return Shape(written_attr(syntax.operands[0]).integers());
  }
  if (syntax.is_call("function") && syntax.operands.size() == 1) {
    FunctionRef function{written_attr(syntax.operands[0]).text()};
    for (const Syntax& keyword : syntax.keywords)
      function.attrs.set(keyword.text, written_attr(keyword.operands[0]));
    return function;
  }
  const std::string nearest = did_you_mean(syntax.text, dtype_names());
  fail_at(syntax.span, "this is no value for an attribute",
          nearest.empty() && is_word ? "a text needs quotes" : nearest);
}

bool describes_constant(std::string_view keyword) {
  return keyword == "value" || keyword == "dtype" || keyword == "shape" || keyword == "bytes";
}

WrittenConstant::WrittenConstant(const Syntax& syntax, uint64_t seed) {
  blaming(syntax.span,
          [&] { syntax.kind == Syntax::Kind::call ? read_call(syntax, seed) : read_values(syntax); });
  if (last_repeats_ && syntax.keyword("shape") == nullptr) {
    fail_at(syntax.span, "values that end in '...' need a shape",
            "write Const(value=[1, 2, ...], shape=[8])");
  }
}

void WrittenConstant::read_call(const Syntax& call, uint64_t seed) {
  if (const Syntax* dtype = call.keyword("dtype")) {
    dtype_ = blaming(dtype->span, [&] { return written_attr(*dtype).dtype(); });
    is_typed_ = true;
  }
  if (call.is_call("random")) return read_random(call, seed);
  if (const Syntax* bytes = call.keyword("bytes")) return read_bytes(call, *bytes);
  const Syntax* value = call.keyword("value");
  for (const Syntax& operand : call.operands) {
    if (operand.kind == Syntax::Kind::control) continue;
    if (value != nullptr) fail_at(operand.span, "a Const has one value");
    value = &operand;
  }
  if (value == nullptr) fail("a Const needs a value");
  value->is_call("random") ? read_call(*value, seed) : read_values(*value);
  if (const Syntax* shape = call.keyword("shape")) reshape(*shape);
}

void WrittenConstant::read_values(const Syntax& values) {
  for (const Syntax* list = &values; list->kind == Syntax::Kind::list; list = list->operands.data()) {
    dims_.push_back(std::ssize(list->operands));
    if (list->operands.empty()) break;
  }
  std::vector<const Syntax*> elements;
  last_repeats_ = !flatten(values, dims_, 0, elements);
  values_ = tensor_of_elements(elements);
  if (!is_typed_) dtype_ = own_type(values_);
}

void WrittenConstant::read_random(const Syntax& call, uint64_t seed) {
  const std::vector<std::string> known = {"seed", "dtype", "min", "max", "name", "device"};
  for (const Syntax& keyword : call.keywords) {
    if (std::ranges::count(known, keyword.text) > 0) continue;
    fail_at(keyword.span, fmt::format("random has no argument '{}'", keyword.text),
            "it takes seed, dtype, min and max");
  }
  if (call.operands.size() != 1) fail("random takes a shape: random([3, 4])");
  dims_ = written_dims(call.operands[0]);
  const int64_t count = element_count(dims_);
  if (count > limits::random_elements)
    fail("random makes at most {} values", with_separators(limits::random_elements));
  if (const Syntax* given = call.keyword("seed")) seed = written_attr(*given).integer();
  const double low = number_argument(call, "min", -1);
  const double width = number_argument(call, "max", 1) - low;
  if (!std::isfinite(width) || width < 0) fail("random needs a finite min that is not above max");
  // The standard fixes this generator's output, but not that of its distributions.
  std::mt19937_64 bits(seed);
  values_ = Tensor::uninitialized(DType::float64, {count});
  for (double& value : values_.mutable_values<double>()) value = low + width * std::ldexp(bits() >> 11, -53);
  is_random_ = true;
  if (!is_typed_) dtype_ = DType::float32;
}

void WrittenConstant::read_bytes(const Syntax& call, const Syntax& bytes) {
  const Syntax* shape = call.keyword("shape");
  if (!is_typed_ || shape == nullptr || bytes.string() == nullptr)
    fail("'bytes' is a text, and needs a dtype and a shape");
  const auto content = std::make_shared<std::string>(*bytes.string());
  const auto width = static_cast<int64_t>(element_size(dtype_));
  if (width == 0) {
    verbatim_ = Constant::opaque(dtype_, written_dims(*shape), *content);
    return;
  }
  if (std::ssize(*content) % width != 0)
    fail("the bytes are no whole number of {} values", to_string(dtype_));
  verbatim_ = Constant::padded(written_dims(*shape),
                               Tensor::view(dtype_, {std::ssize(*content) / width}, content, *content));
}

void WrittenConstant::reshape(const Syntax& shape) {
  const bool fills = dims_.empty() || (last_repeats_ && values_.size() > 0);
  dims_ = written_dims(shape);
  const int64_t count = element_count(dims_);
  if (count == values_.size() || (fills && (values_.size() == 1 || count > values_.size()))) return;
  fail_at(shape.span, fmt::format("this shape holds {}, not {}", counted(count, "value"), values_.size()));
}

Constant WrittenConstant::as(DType dtype) const {
  if (verbatim_) return *verbatim_;
  if (!is_random_ || !is_integer(dtype)) return Constant::padded(dims_, bare_as(values_, dtype));
  Tensor whole = Tensor::uninitialized(DType::float64, values_.dims());
  std::ranges::transform(values_.values<double>(), whole.mutable_values<double>().begin(),
                         [](double value) { return std::floor(value); });
  return Constant::padded(dims_, bare_as(whole, dtype));
}

}  // namespace graft
