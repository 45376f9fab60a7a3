#include "engine/tensor/dtype.h"

#include <Eigen/Core>
#include <array>
#include <bit>

#include "engine/base/text.h"

namespace graft {
namespace {

enum class TypeFamily { other, floating, signed_integer, unsigned_integer };

struct TypeFacts {
  std::string_view name;
  size_t size;
  TypeFamily family = TypeFamily::other;
};

/// Indexed by the type's number.
constexpr std::array<TypeFacts, 31> type_table{{
    {"invalid", 0},
    {"float32", 4, TypeFamily::floating},
    {"float64", 8, TypeFamily::floating},
    {"int32", 4, TypeFamily::signed_integer},
    {"uint8", 1, TypeFamily::unsigned_integer},
    {"int16", 2, TypeFamily::signed_integer},
    {"int8", 1, TypeFamily::signed_integer},
    {"string", 0},
    {"complex64", 8},
    {"int64", 8, TypeFamily::signed_integer},
    {"bool", 1},
    {"qint8", 1},
    {"quint8", 1},
    {"qint32", 4},
    {"bfloat16", 2, TypeFamily::floating},
    {"qint16", 2},
    {"quint16", 2},
    {"uint16", 2, TypeFamily::unsigned_integer},
    {"complex128", 16},
    {"float16", 2, TypeFamily::floating},
    {"resource", 0},
    {"variant", 0},
    {"uint32", 4, TypeFamily::unsigned_integer},
    {"uint64", 8, TypeFamily::unsigned_integer},
    {"float8_e5m2", 1},
    {"float8_e4m3fn", 1},
    {"float8_e4m3fnuz", 1},
    {"float8_e4m3b11fnuz", 1},
    {"float8_e5m2fnuz", 1},
    {"int4", 1},
    {"uint4", 1},
}};

const TypeFacts& facts_of(DType type) {
  const auto number = static_cast<size_t>(type);
  return type_table[number < type_table.size() ? number : 0];
}

}  // namespace

bool is_floating(DType type) { return facts_of(type).family == TypeFamily::floating; }
bool is_unsigned(DType type) { return facts_of(type).family == TypeFamily::unsigned_integer; }
bool is_integer(DType type) {
  return facts_of(type).family == TypeFamily::signed_integer || is_unsigned(type);
}
size_t element_size(DType type) { return facts_of(type).size; }

std::string to_string(DType type) {
  return std::string(facts_of(without_reference(type)).name) + (is_reference(type) ? "_ref" : "");
}

std::optional<DType> parse_dtype(std::string_view name) {
  const std::string spelled = name.starts_with("DT_") ? lowercase(name.substr(3)) : std::string(name);
  name = spelled;
  const bool reference = name.ends_with("_ref");
  if (reference) name.remove_suffix(4);
  if (name == "float") name = "float32";
  if (name == "double") name = "float64";
  if (name == "half") name = "float16";
  for (size_t number = 1; number < type_table.size(); ++number) {
    const auto type = static_cast<DType>(number);
    if (type_table[number].name == name) return reference ? reference_to(type) : type;
  }
  return std::nullopt;
}

std::vector<std::string> dtype_names() {
  std::vector<std::string> names;
  for (size_t number = 1; number < type_table.size(); ++number) names.emplace_back(type_table[number].name);
  return names;
}

Float16::Float16(float value) : bits(Eigen::numext::bit_cast<uint16_t>(Eigen::half(value))) {}
Float16::operator float() const { return Eigen::numext::bit_cast<Eigen::half>(bits); }
BFloat16::BFloat16(float value) : bits(Eigen::numext::bit_cast<uint16_t>(Eigen::bfloat16(value))) {}
BFloat16::operator float() const { return std::bit_cast<float>(static_cast<uint32_t>(bits) << 16); }

}  // namespace graft
