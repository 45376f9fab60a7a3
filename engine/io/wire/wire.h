#pragma once

#include <cstdint>
#include <functional>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/tensor/tensor.h"

// Bytes, before they mean a model: protobuf's two encodings (here and in text_proto.h), checksums, and
// formats that are mistaken for TensorFlow's. Input is untrusted, so every length is checked (read_limits.h).
//
// Protocol buffers' encoding, a field at a time. Generated parsers read all of a message and copy its
// bytes; these let graft skip what it does not need and leave weights where they are.

namespace google::protobuf {
class MessageLite;
}

namespace graft {

using ByteSink = std::function<void(std::string_view)>;

/// Takes a varint off the front. Nothing when it is cut short or too long.
std::optional<uint64_t> take_varint(std::string_view& bytes);
void append_varint(std::string& out, uint64_t value);

/// One field of a message, or a whole file seen as one.
struct WireField {
  enum class Type { varint = 0, fixed64 = 1, bytes = 2, fixed32 = 5 };

  std::string_view bytes;
  /// Of `bytes` in the file.
  size_t offset = 0;
  int number = 0;
  Type type = Type::bytes;
  uint64_t varint = 0;
  /// With its tag and length.
  std::string_view encoded{};

  /// Whether this is the string or message field of that number.
  bool is(int field_number) const { return number == field_number && type == Type::bytes; }
  /// The first such field inside this one.
  std::optional<WireField> find(int field_number) const;
  void parse_into(google::protobuf::MessageLite& message) const;
};

/// The fields of a message, as a range. Stepping onto a damaged one fails, naming its byte.
class WireFields {
 public:
  explicit WireFields(const WireField& message) : message_(message), rest_(message.bytes) { ++*this; }

  WireFields begin() const { return *this; }
  std::default_sentinel_t end() const { return {}; }
  const WireField& operator*() const { return field_; }
  WireFields& operator++();
  bool operator==(std::default_sentinel_t /*end*/) const { return field_.number == 0; }

 private:
  size_t position() const { return message_.offset + message_.bytes.size() - rest_.size(); }
  uint64_t next_varint();

  WireField message_;
  std::string_view rest_;
  WireField field_;
};

/// The field that these numbers lead to, each inside the one before; empty when there is none.
WireField nested_field(WireField field, std::initializer_list<int> numbers);
std::vector<WireField> repeated_field(const WireField& message, int number);

/// A message being written. It refers to the storage of tensors instead of copying it.
class WireWriter {
 public:
  /// Fields that are already encoded.
  void append(std::string_view fields) { buffer_ += fields; }
  void add(int number, std::string_view bytes);
  void add(int number, const google::protobuf::MessageLite& message);
  void add(int number, const WireWriter& message);
  void add_content(int number, const Tensor& tensor);
  void clear();

  size_t size() const { return buffer_.size() + shared_bytes_; }
  /// The pieces stay valid as long as this is unchanged.
  void emit(const ByteSink& sink) const;
  std::string flattened() const;

 private:
  struct Shared {
    /// Where in `buffer_` its bytes belong.
    size_t position;
    Tensor tensor;
  };

  void begin_field(int number, size_t length);

  std::string buffer_;
  std::vector<Shared> shared_;
  size_t shared_bytes_ = 0;
};

}  // namespace graft
