#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdio>
#include <cstdlib>

#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/characters.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/rows.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/complex.h"
#include "engine/tensor/convert.h"
#include "engine/tensor/dispatch.h"

namespace graft::structural {
namespace {

char conversion_letter(const Node& node, DType dtype) {
  const bool scientific = node.attr("scientific").boolean();
  const bool shortest = node.attr("shortest").boolean();
  if (scientific && shortest) fail("scientific and shortest exclude each other");
  if (is_floating(dtype)) return shortest ? 'g' : scientific ? 'e' : 'f';
  if (!is_integer(dtype) && dtype != DType::boolean && dtype != DType::string) {
    unsupported("type {} is not supported", to_string(dtype));
  }
  if (scientific || shortest || node.attr("precision").integer() >= 0) {
    fail("{} has no precision and no exponent", to_string(dtype));
  }
  return !is_integer(dtype) ? 's' : is_unsigned(dtype) ? 'u' : 'd';
}

std::string printf_format(const Node& node, DType dtype) {
  constexpr int64_t widest = 1 << 16;
  const std::string& fill = node.attr("fill").text();
  const int64_t width = node.attr("width").integer();
  const int64_t precision = node.attr("precision").integer();
  if (fill.size() > 1 || fill.find_first_not_of(" +-0#") != std::string::npos) {
    fail("fill must be one of ' +-0#', not {}", quoted_text(fill));
  }
  if (std::max(width, precision) > widest)
    unsupported("a width or precision over {} is not supported", widest);
  return "%" + fill + (width >= 0 ? std::to_string(width) : "") +
         (precision >= 0 ? "." + std::to_string(precision) : "") + (is_integer(dtype) ? "ll" : "") +
         conversion_letter(node, dtype);
}

template <typename T>
std::string printed(const std::string& format, T value) {
  std::string text(std::max(std::snprintf(nullptr, 0, format.c_str(), value), 0), '\0');
  std::snprintf(text.data(), text.size() + 1, format.c_str(), value);
  return text;
}

Tensor as_string(const KernelCall& call, const Dims& result) {
  const Tensor& input = call.input(0);
  const DType dtype = input.dtype();
  const std::string format = printf_format(call.node, dtype);
  if (dtype == DType::string && call.attr("width").integer() <= 0) return input;
  std::vector<std::string> texts;
  if (dtype == DType::string) {
    for (const std::string& text : input.values<std::string>())
      texts.push_back(printed(format, text.c_str()));
  } else if (dtype == DType::boolean) {
    for (const bool flag : input.values<bool>()) texts.emplace_back(flag ? "true" : "false");
  } else if (is_integer(dtype)) {
    for (const long long value : to_integers(input)) texts.push_back(printed(format, value));
  } else {
    for (const double value : to_doubles(input)) texts.push_back(printed(format, value));
  }
  return Tensor::of(result, texts);
}

template <typename T>
T parsed_number(const std::string& text) {
  std::string_view digits = without_outer_spaces(text);
  if constexpr (std::is_floating_point_v<T>) {
    // Versions of TensorFlow disagree on these.
    constexpr size_t longest = 31;
    if (text.size() > longest || digits.find_first_of("xXyY(") != std::string_view::npos) {
      unsupported("reading {} as a number is not supported", quoted_text(text));
    }
  }
  if (digits.starts_with('+') && !digits.starts_with("+-")) digits.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  const bool is_whole = end == digits.data() + digits.size();
  if (std::is_floating_point_v<T> && is_whole && error == std::errc::result_out_of_range) {
    return static_cast<T>(std::strtod(std::string(digits).c_str(), nullptr));
  }
  if (error != std::errc() || !is_whole) fail("{} is not a {}", quoted_text(text), to_string(dtype_of<T>));
  return value;
}

Tensor string_to_number(const KernelCall& call, const Dims& result) {
  Tensor numbers = Tensor::uninitialized(call.attr("out_type").dtype(), result);
  dispatch(Types<float, double, int32_t, int64_t, uint32_t, uint64_t>{}, numbers.dtype(), [&]<typename T>() {
    T* next = numbers.mutable_values<T>().data();
    for (const std::string& text : call.input(0).values<std::string>()) *next++ = parsed_number<T>(text);
  });
  return numbers;
}

Shapes decode_raw_rule(const ShapeCall& call) { return {call.shape(0).concatenate(Shape::of_rank(1))}; }

Tensors decode_raw(const KernelCall& call) {
  const std::span<const std::string> records = call.input(0).values<std::string>();
  const DType dtype = call.attr("out_type").dtype();
  const auto width = static_cast<int64_t>(element_size(dtype));
  const int64_t length = records.empty() ? 0 : std::ssize(records[0]);
  Tensor numbers = Tensor::uninitialized(
      dtype, joined(call.input(0).dims(), {divide_dim(length, width, "the length of a string")}));
  char* const bytes = numbers.mutable_bytes();
  char* end = bytes;
  for (const std::string& record : records) {
    same_dim(std::ssize(record), length, "the strings' lengths");
    end = std::ranges::copy(record, end).out;
  }
  if (dtype == DType::boolean && std::any_of(bytes, end, [](char byte) { return (byte & ~1) != 0; })) {
    unsupported("a bool must be the byte 0 or 1");
  }
  if (!call.attr("little_endian").boolean()) {
    const int64_t part = is_complex(dtype) ? width / 2 : width;
    for (char* first = bytes; first < end; first += part) std::reverse(first, first + part);
  }
  return {numbers};
}

void expect_utf8(const std::string& encoding) {
  if (encoding != "UTF-8" && encoding != "utf-8" && encoding != "UTF8" && encoding != "utf8") {
    unsupported("encoding {} is not supported", quoted_text(encoding));
  }
}

bool is_code_point(int32_t code) { return code >= 0 && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF); }

std::string utf8_of(int32_t code) {
  const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  std::string bytes(1, static_cast<char>((trailing > 0 ? 0xFF80 >> trailing : 0) | code >> 6 * trailing));
  for (int i = trailing; i-- > 0;) bytes += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
  return bytes;
}

/// Takes the first character off the text. What becomes of broken text is up to TensorFlow's ICU.
int32_t take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const size_t length = std::clamp(std::countl_one(lead), 1, 4);
  int32_t code = length == 1 ? lead : lead & 0x7F >> length;
  for (const char byte : text.substr(1, length - 1)) code = code << 6 | (byte & 0x3F);
  if (!is_code_point(code) || utf8_of(code) != text.substr(0, length)) unsupported("the text is not UTF-8");
  text.remove_prefix(length);
  return code;
}

Shapes unicode_decode_rule(const ShapeCall& call) {
  const int64_t texts = call.shape(0).has_rank() ? product(call.shape(0).dims()) : unknown_dim;
  return {Dims{add_dims(texts, 1)}, Shape::of_rank(1)};
}

Tensors unicode_decode(const KernelCall& call) {
  expect_utf8(call.attr("input_encoding").text());
  const bool minds_controls = call.attr("replace_control_characters").boolean();
  std::vector<int32_t> codes;
  Dims splits{0};
  for (std::string_view text : call.input(0).values<std::string>()) {
    while (!text.empty()) {
      codes.push_back(take_character(text));
      if (minds_controls && codes.back() < ' ') unsupported("replacing control characters is not supported");
    }
    splits.push_back(std::ssize(codes));
  }
  return {index_vector(call.attr("Tsplits").dtype(), splits), Tensor::of({std::ssize(codes)}, codes)};
}

Shape unicode_encode_rule(const ShapeCall& call) {
  expect_rank(call.shape(0), 1, "input_values");
  const int64_t splits = with_rank(call.shape(1), 1, "input_splits")[0];
  if (splits == 0) fail("input_splits must not be empty");
  return Dims{splits < 0 ? unknown_dim : splits - 1};
}

Tensor unicode_encode(const KernelCall& call, const Dims& result) {
  expect_utf8(call.attr("output_encoding").text());
  const std::span<const int32_t> codes = call.input(0).values<int32_t>();
  const Dims splits = checked_splits(call.input(1), std::ssize(codes));
  std::vector<std::string> texts(result[0]);
  for (size_t row = 0; row < texts.size(); ++row) {
    for (const int32_t code : codes.subspan(splits[row], splits[row + 1] - splits[row])) {
      const bool is_noncharacter = (code >= 0xFDD0 && code <= 0xFDEF) || (code & 0xFFFE) == 0xFFFE;
      if (!is_code_point(code) || is_noncharacter) unsupported("{} is not a character", code);
      texts[row] += utf8_of(code);
    }
  }
  return Tensor::of(result, texts);
}

}  // namespace

Kernels text_conversion_kernels() {
  return {
      shaped("AsString", shape_of_first, as_string),
      shaped("StringToNumber", shape_of_first, string_to_number),
      checked("DecodeRaw", decode_raw_rule, decode_raw),
      checked("UnicodeDecode", unicode_decode_rule, unicode_decode),
      shaped("UnicodeEncode", unicode_encode_rule, unicode_encode),
  };
}

}  // namespace graft::structural
