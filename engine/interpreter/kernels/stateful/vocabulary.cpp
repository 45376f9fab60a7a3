#include "engine/interpreter/kernels/stateful/vocabulary.h"

#include <charconv>
#include <numeric>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/tensor/convert.h"

namespace graft::stateful {
namespace {

constexpr int64_t whole_line_column = -2;
constexpr int64_t line_number_column = -1;

std::vector<std::string> vocabulary_lines(const std::filesystem::path& file, int64_t wanted) {
  const FileContent content = read_file(file);
  std::vector<std::string> lines;
  for (std::string_view rest = content.bytes; !rest.empty() && std::ssize(lines) != wanted;) {
    const size_t end = std::min(rest.find('\n'), rest.size());
    std::string& line = lines.emplace_back(rest.substr(0, end));
    std::erase(line, '\r');
    if (line.empty()) fail("line {} is empty", lines.size());
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  if (lines.empty()) fail("the file is empty");
  if (std::ssize(lines) < wanted)
    fail("there are {}, but vocab_size is {}", counted(std::ssize(lines), "line"), wanted);
  return lines;
}

template <typename T>
Tensor parsed_fields(const std::vector<std::string>& fields, T offset) {
  std::vector<T> numbers;
  for (const std::string& field : fields) {
    std::string_view text = trimmed(field);
    if (text.starts_with('+')) text.remove_prefix(1);
    T number = 0;
    const auto [stop, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (problem != std::errc() || stop != text.data() + text.size()) {
      fail("'{}' on line {} is no {}", field, numbers.size() + 1, to_string(dtype_of<T>));
    }
    if constexpr (std::is_integral_v<T>) {
      if (__builtin_add_overflow(number, offset, &number)) fail("'{}' overflows with the offset", field);
    }
    numbers.push_back(number);
  }
  return Tensor::of({std::ssize(numbers)}, numbers);
}

Tensor vocabulary_column(std::vector<std::string> lines, int64_t column, DType dtype, const Node& node) {
  const int64_t offset = node.attr("offset").integer();
  if (column == line_number_column) {
    if (dtype != DType::int64) fail("line numbers need an int64 column, not {}", to_string(dtype));
    std::vector<uint64_t> numbers(lines.size());
    std::iota(numbers.begin(), numbers.end(), static_cast<uint64_t>(offset));
    return cast(Tensor::of({std::ssize(numbers)}, numbers), dtype);
  }
  const std::string& delimiter = node.attr("delimiter").text();
  if (delimiter.size() != 1) fail("the delimiter must be one character");
  for (size_t i = 0; column != whole_line_column && i < lines.size(); ++i) {
    std::vector<std::string> fields = split(lines[i], delimiter.front());
    if (column < 0 || column >= std::ssize(fields)) fail("line {} has no column {}", i + 1, column);
    lines[i] = std::move(fields[column]);
  }
  switch (dtype) {
    case DType::string: return Tensor::of({std::ssize(lines)}, lines);
    // TensorFlow adds the offset to parsed numbers of this one type.
    case DType::int32: return parsed_fields(lines, static_cast<int32_t>(offset));
    case DType::int64: return parsed_fields<int64_t>(lines, 0);
    case DType::float32: return parsed_fields<float>(lines, 0);
    case DType::float64: return parsed_fields<double>(lines, 0);
    default: fail("a column cannot be {}", to_string(dtype));
  }
}

}  // namespace

std::pair<Tensor, Tensor> read_vocabulary(const std::filesystem::path& file, const Node& node,
                                          DType key_dtype, DType value_dtype) {
  try {
    const std::vector<std::string> lines = vocabulary_lines(file, node.attr("vocab_size").integer());
    return {vocabulary_column(lines, node.attr("key_index").integer(), key_dtype, node),
            vocabulary_column(lines, node.attr("value_index").integer(), value_dtype, node)};
  } catch (const Error& error) {
    throw error.within(file.string());
  }
}

}  // namespace graft::stateful
