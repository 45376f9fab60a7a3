#include "engine/io/wire/wire.h"

#include <google/protobuf/message_lite.h>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/io/wire/protobuf_versions.h"
#include "engine/io/wire/read_limits.h"

namespace graft {

std::optional<uint64_t> take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

void append_varint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

std::optional<WireField> WireField::find(int field_number) const {
  for (const WireField& field : WireFields(*this)) {
    if (field.is(field_number)) return field;
  }
  return std::nullopt;
}

WireField nested_field(WireField field, std::initializer_list<int> numbers) {
  for (const int number : numbers) field = field.find(number).value_or(WireField{});
  return field;
}

std::vector<WireField> repeated_field(const WireField& message, int number) {
  std::vector<WireField> fields;
  for (const WireField& field : WireFields(message)) {
    if (field.is(number)) fields.push_back(field);
  }
  return fields;
}

void WireField::parse_into(google::protobuf::MessageLite& message) const {
  const ProtobufLogSilencer silencer;
  if (std::ssize(bytes) <= limits::message_bytes &&
      message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return;
  }
  const std::string type(message.GetTypeName());
  fail("damaged at byte {}: that is no {}", offset, type.substr(type.rfind('.') + 1));
}

inline uint64_t WireFields::next_varint() {
  // Nearly all tags and lengths take one byte.
  if (!rest_.empty() && static_cast<uint8_t>(rest_.front()) < 0x80) [[likely]] {
    const auto byte = static_cast<uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    return byte;
  }
  const std::optional<uint64_t> value = take_varint(rest_);
  if (!value) fail("truncated or damaged at byte {}: a number does not end", position());
  return *value;
}

WireFields& WireFields::operator++() {
  field_ = {};
  if (rest_.empty()) return *this;
  const std::string_view from_tag = rest_;
  const size_t start = position();
  const uint64_t tag = next_varint();
  if (tag < 8 || tag > UINT32_MAX) fail("damaged at byte {}: no field starts there", start);
  field_.number = static_cast<int>(tag >> 3);
  field_.type = static_cast<WireField::Type>(tag & 7);
  uint64_t length = 0;
  switch (field_.type) {
    case WireField::Type::varint: field_.varint = next_varint(); break;
    case WireField::Type::fixed64: length = sizeof(uint64_t); break;
    case WireField::Type::fixed32: length = sizeof(uint32_t); break;
    case WireField::Type::bytes: length = next_varint(); break;
    default: fail("damaged at byte {}: no field starts there", start);
  }
  if (length > rest_.size()) {
    fail("truncated or damaged: the field at byte {} is {} bytes long, but only {} follow", start, length,
         rest_.size());
  }
  field_.offset = position();
  field_.bytes = rest_.substr(0, length);
  rest_.remove_prefix(length);
  field_.encoded = from_tag.substr(0, from_tag.size() - rest_.size());
  return *this;
}

void WireWriter::begin_field(int number, size_t length) {
  append_varint(buffer_, static_cast<uint64_t>(number) << 3 | static_cast<uint64_t>(WireField::Type::bytes));
  append_varint(buffer_, length);
}

void WireWriter::add(int number, std::string_view bytes) {
  begin_field(number, bytes.size());
  buffer_ += bytes;
}

void WireWriter::add(int number, const google::protobuf::MessageLite& message) {
  const size_t length = message.ByteSizeLong();
  if (length > limits::message_bytes) {
    fail("a value of {} is over protocol buffers' limit of 2 GiB", byte_count(static_cast<int64_t>(length)));
  }
  begin_field(number, length);
  buffer_.resize(buffer_.size() + length);
  auto* const start = reinterpret_cast<uint8_t*>(buffer_.data()) + buffer_.size() - length;
  static_cast<void>(message.SerializeWithCachedSizesToArray(start));
}

void WireWriter::add(int number, const WireWriter& message) {
  begin_field(number, message.size());
  for (const Shared& shared : message.shared_) {
    shared_.push_back({buffer_.size() + shared.position, shared.tensor});
  }
  shared_bytes_ += message.shared_bytes_;
  buffer_ += message.buffer_;
}

void WireWriter::add_content(int number, const Tensor& tensor) {
  begin_field(number, tensor.bytes().size());
  shared_.push_back({buffer_.size(), tensor});
  shared_bytes_ += tensor.bytes().size();
}

void WireWriter::clear() {
  buffer_.clear();
  shared_.clear();
  shared_bytes_ = 0;
}

void WireWriter::emit(const ByteSink& sink) const {
  const std::string_view buffer = buffer_;
  size_t done = 0;
  for (const Shared& shared : shared_) {
    sink(buffer.substr(done, shared.position - done));
    sink(shared.tensor.bytes());
    done = shared.position;
  }
  sink(buffer.substr(done));
}

std::string WireWriter::flattened() const {
  std::string bytes;
  bytes.reserve(size());
  emit([&](std::string_view piece) { bytes += piece; });
  return bytes;
}

}  // namespace graft
