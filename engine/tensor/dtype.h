#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace graft {

/// Numbered as in TensorFlow. A reference to a variable is its element type plus 100.
enum class DType : int {
  invalid = 0,
  float32 = 1,
  float64 = 2,
  int32 = 3,
  uint8 = 4,
  int16 = 5,
  int8 = 6,
  string = 7,
  complex64 = 8,
  int64 = 9,
  boolean = 10,
  qint8 = 11,
  quint8 = 12,
  qint32 = 13,
  bfloat16 = 14,
  qint16 = 15,
  quint16 = 16,
  uint16 = 17,
  complex128 = 18,
  float16 = 19,
  resource = 20,
  variant = 21,
  uint32 = 22,
  uint64 = 23,
};

constexpr int reference_offset = 100;
constexpr bool is_reference(DType type) { return static_cast<int>(type) > reference_offset; }
constexpr DType without_reference(DType type) {
  return is_reference(type) ? static_cast<DType>(static_cast<int>(type) - reference_offset) : type;
}
constexpr DType reference_to(DType type) {
  return is_reference(type) ? type : static_cast<DType>(static_cast<int>(type) + reference_offset);
}

bool is_floating(DType type);
bool is_integer(DType type);
bool is_unsigned(DType type);

/// Bytes per element; 0 for types that are not plain data: string, resource, variant and references.
size_t element_size(DType type);

/// NumPy's spelling: "float32", "bool", "int64_ref".
std::string to_string(DType type);
/// Also takes TensorFlow's other names: "float", "double", "half".
std::optional<DType> parse_dtype(std::string_view name);
std::vector<std::string> dtype_names();

struct Float16 {
  Float16() = default;
  explicit Float16(float value);
  explicit operator float() const;
  uint16_t bits;
};

struct BFloat16 {
  BFloat16() = default;
  explicit BFloat16(float value);
  explicit operator float() const;
  uint16_t bits;
};

// clang-format off
template <typename T> inline constexpr DType dtype_of = DType::invalid;
template <> inline constexpr DType dtype_of<float> = DType::float32;
template <> inline constexpr DType dtype_of<double> = DType::float64;
template <> inline constexpr DType dtype_of<Float16> = DType::float16;
template <> inline constexpr DType dtype_of<BFloat16> = DType::bfloat16;
template <> inline constexpr DType dtype_of<int8_t> = DType::int8;
template <> inline constexpr DType dtype_of<int16_t> = DType::int16;
template <> inline constexpr DType dtype_of<int32_t> = DType::int32;
template <> inline constexpr DType dtype_of<int64_t> = DType::int64;
template <> inline constexpr DType dtype_of<uint8_t> = DType::uint8;
template <> inline constexpr DType dtype_of<uint16_t> = DType::uint16;
template <> inline constexpr DType dtype_of<uint32_t> = DType::uint32;
template <> inline constexpr DType dtype_of<uint64_t> = DType::uint64;
template <> inline constexpr DType dtype_of<bool> = DType::boolean;
template <> inline constexpr DType dtype_of<std::string> = DType::string;
// clang-format on

}  // namespace graft
