#include "engine/io/checkpoint/slice.h"

#include <algorithm>
#include <charconv>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "proto/saved_model.pb.h"

namespace graft {
namespace {

void check_slice(const Slice& slice) {
  element_count(slice.whole);
  for (size_t axis = 0; axis < slice.whole.size(); ++axis) {
    const int64_t start = slice.starts[axis];
    if (start < 0 || slice.lengths[axis] < 0 || slice.lengths[axis] > slice.whole[axis] - start) {
      fail("a slice reaches outside the shape {}", to_string(slice.whole));
    }
  }
}

/// Big-endian in n bytes whose top n bits are set, so that keys sort as the numbers do. Only -1 is negative.
void append_ordered_number(std::string& key, int64_t number) {
  if (number < 0) {
    key += '\x7F';
    return;
  }
  int size = 1;
  while (size < 10 && number >> (7 * size - 1) != 0) ++size;
  for (int byte = 0; byte < size; ++byte) {
    const int shift = 8 * (size - 1 - byte);
    const int marks = std::clamp(size - 8 * byte, 0, 8);
    key += static_cast<char>((shift < 64 ? number >> shift : 0) | 0xFF00 >> marks);
  }
}

}  // namespace

Slice parse_slice(std::string_view spec) {
  const auto number = [&](const std::string& digits) {
    int64_t value = 0;
    const auto [end, problem] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (problem != std::errc() || *end != '\0') fail("'{}' describes no slice", spec);
    return value;
  };
  const std::vector<std::string> words = split(trimmed(spec), ' ');
  if (words.size() < 2) fail("'{}' describes no slice", spec);
  Dims whole;
  for (size_t i = 0; i + 1 < words.size(); ++i) whole.push_back(number(words[i]));
  pb::TensorSlice proto;
  for (const std::string& text : split(words.back(), ':')) {
    pb::TensorSlice::Extent& extent = *proto.add_extent();
    if (text == "-") continue;
    const std::vector<std::string> pair = split(text, ',');
    if (pair.size() != 2) fail("'{}' describes no slice", spec);
    extent.set_start(number(pair[0]));
    extent.set_length(number(pair[1]));
  }
  return slice_from_proto(proto, whole);
}

Slice slice_from_proto(const pb::TensorSlice& proto, const Dims& whole) {
  if (proto.extent_size() != std::ssize(whole)) fail("a slice does not fit the shape {}", to_string(whole));
  Slice slice = Slice::all_of(whole);
  for (int axis = 0; axis < proto.extent_size(); ++axis) {
    slice.starts[axis] = proto.extent(axis).start();
    if (proto.extent(axis).has_length()) slice.lengths[axis] = proto.extent(axis).length();
  }
  check_slice(slice);
  return slice;
}

void slice_to_proto(const Slice& slice, pb::TensorSlice& proto) {
  for (size_t axis = 0; axis < slice.whole.size(); ++axis) {
    pb::TensorSlice::Extent& extent = *proto.add_extent();
    extent.set_start(slice.starts[axis]);
    extent.set_length(slice.lengths[axis]);
  }
}

std::string slice_key(std::string_view key, const pb::TensorSlice& slice) {
  std::string encoded(1, '\0');
  for (const char letter : key) {
    encoded += letter;
    if (letter == '\0' || letter == '\xFF') encoded += static_cast<char>(~letter);
  }
  encoded.append({'\0', '\1'});
  if (slice.extent_size() > 0) encoded += '\1';
  encoded += static_cast<char>(slice.extent_size());
  for (const pb::TensorSlice::Extent& extent : slice.extent()) {
    append_ordered_number(encoded, extent.start());
    append_ordered_number(encoded, extent.has_length() ? extent.length() : -1);
  }
  return encoded;
}

std::optional<Slice> intersection(const Slice& a, const Slice& b) {
  Slice common = a;
  for (size_t axis = 0; axis < a.whole.size(); ++axis) {
    common.starts[axis] = std::max(a.starts[axis], b.starts[axis]);
    const int64_t end = std::min(a.starts[axis] + a.lengths[axis], b.starts[axis] + b.lengths[axis]);
    common.lengths[axis] = end - common.starts[axis];
    if (common.lengths[axis] <= 0) return std::nullopt;
  }
  return common;
}

void for_each_shared_run(const Slice& source, const Slice& target,
                         const std::function<void(int64_t, int64_t, int64_t)>& copy) {
  const std::optional<Slice> common = intersection(source, target);
  if (!common) return;
  // A run spans the last axes, up to and including the first that one of the boxes has more of.
  int64_t run = 1;
  for (size_t axis = common->lengths.size(); axis-- > 0;) {
    run *= common->lengths[axis];
    if (common->lengths[axis] != source.lengths[axis] || common->lengths[axis] != target.lengths[axis]) break;
  }
  const auto place_in = [&](const Slice& box, int64_t element) {
    int64_t place = 0;
    int64_t stride = 1;
    for (size_t axis = box.lengths.size(); axis-- > 0; stride *= box.lengths[axis]) {
      place += (common->starts[axis] - box.starts[axis] + element % common->lengths[axis]) * stride;
      element /= common->lengths[axis];
    }
    return place;
  };
  const int64_t count = element_count(common->lengths);
  for (int64_t element = 0; element < count; element += run) {
    copy(place_in(source, element), place_in(target, element), run);
  }
}

}  // namespace graft
