#include "engine/io/feeds.h"

#include <yaml-cpp/yaml.h>

#include <charconv>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/limits.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

struct WrittenArray {
  Dims dims;
  std::vector<std::string> items;
};

void collect_items(const YAML::Node& node, size_t axis, size_t most_visits, size_t& visits,
                   WrittenArray& array) {
  if (++visits > most_visits) fail("a value may not use YAML aliases");
  const bool is_leaf = axis == array.dims.size();
  if (is_leaf ? node.IsSequence() : !node.IsSequence() || std::cmp_not_equal(node.size(), array.dims[axis])) {
    fail("the lists are not all of one length");
  }
  if (is_leaf && !node.IsScalar()) fail("a value is missing, or is text that needs quotes");
  if (is_leaf) return array.items.push_back(node.Scalar());
  for (const YAML::Node& item : node) collect_items(item, axis + 1, most_visits, visits, array);
}

WrittenArray parse_array(std::string_view text) {
  if (text.find_first_of("['\"") != 0) return {{}, {std::string(text)}};
  try {
    const YAML::Node root = YAML::Load(std::string(text));
    WrittenArray array;
    for (YAML::Node node = root; node.IsSequence(); node.reset(*node.begin())) {
      if (array.dims.size() == limits::rank) fail("the lists are nested too deeply");
      array.dims.push_back(static_cast<int64_t>(node.size()));
      if (node.size() == 0) break;
    }
    size_t visits = 0;
    collect_items(root, 0, text.size(), visits, array);
    return array;
  } catch (const YAML::Exception& error) {
    fail("{}", error.msg);
  }
}

template <typename T>
std::optional<Tensor> as_numbers(const WrittenArray& array) {
  std::vector<T> numbers;
  for (std::string_view item : array.items) {
    if (item == "true" || item == "True") item = "1";
    if (item == "false" || item == "False") item = "0";
    const auto [stop, problem] = std::from_chars(item.begin(), item.end(), numbers.emplace_back());
    if (problem != std::errc() || stop != item.end()) return std::nullopt;
  }
  return Tensor::of(array.dims, numbers);
}

bool holds_numbers(DType dtype) { return is_floating(dtype) || is_integer(dtype) || dtype == DType::boolean; }

}  // namespace

Tensor parse_feed_literal(std::string_view text, DType dtype) {
  const WrittenArray array = parse_array(text);
  if (dtype == DType::string) return Tensor::of(array.dims, array.items);
  std::optional<Tensor> numbers = is_floating(dtype) ? std::nullopt : as_numbers<int64_t>(array);
  if (!numbers && dtype == DType::uint64) numbers = as_numbers<uint64_t>(array);
  if (!numbers) numbers = as_numbers<double>(array);
  if (dtype == DType::invalid) {
    if (!numbers) return Tensor::of(array.dims, array.items);
    dtype = is_floating(numbers->dtype()) ? DType::float32 : DType::int32;
  }
  if (numbers) numbers = converted_feed(*numbers, dtype);
  if (!numbers || numbers->dtype() != dtype) fail("'{}' is not of type {}", text, to_string(dtype));
  return *numbers;
}

Tensor converted_feed(const Tensor& value, DType dtype) {
  if (value.dtype() == dtype || !holds_numbers(value.dtype()) || !holds_numbers(dtype)) return value;
  const Tensor converted = cast(value, dtype);
  return is_floating(dtype) || to_doubles(converted) == to_doubles(value) ? converted : value;
}

}  // namespace graft
