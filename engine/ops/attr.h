#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "engine/tensor/constant.h"

namespace graft {

struct FunctionRef;

/// Inside a function, stands for the call's attribute of this name.
struct AttrPlaceholder {
  std::string name;
  bool operator==(const AttrPlaceholder&) const = default;
};

/// The value of an attribute. Each accessor fails, naming both kinds, on a value of another kind.
class AttrValue {
 public:
  enum class Kind { none, text, integer, real, boolean, dtype, shape, tensor, function, placeholder, list };
  using List = std::vector<AttrValue>;

  AttrValue() = default;
  AttrValue(std::string text) : value_(std::move(text)) {}
  AttrValue(const char* text) : value_(std::string(text)) {}
  AttrValue(int64_t integer) : value_(integer) {}
  AttrValue(int integer) : value_(int64_t{integer}) {}
  AttrValue(float real) : value_(real) {}
  AttrValue(bool boolean) : value_(boolean) {}
  AttrValue(DType dtype) : value_(dtype) {}
  AttrValue(Shape shape) : value_(std::move(shape)) {}
  AttrValue(Constant constant) : value_(std::move(constant)) {}
  AttrValue(const Tensor& tensor) : value_(Constant(tensor)) {}
  AttrValue(FunctionRef function);
  AttrValue(AttrPlaceholder placeholder) : value_(std::move(placeholder)) {}
  AttrValue(List list) : value_(std::move(list)) {}

  template <typename T>
  static AttrValue list_of(const std::vector<T>& items) {
    return List(items.begin(), items.end());
  }

  Kind kind() const { return static_cast<Kind>(value_.index()); }
  const std::string& text() const;
  int64_t integer() const;
  float real() const;
  bool boolean() const;
  DType dtype() const;
  const Shape& shape() const;
  const Constant& constant() const;
  const FunctionRef& function() const;
  const AttrPlaceholder& placeholder() const;
  /// A value that is not set reads as an empty list, as in TensorFlow.
  const List& list() const;
  std::vector<int64_t> integers() const;
  std::vector<DType> dtypes() const;

  uint64_t hash() const;
  /// Reals compare by their bits, so that 0.0 and -0.0 differ and NaN equals itself.
  bool operator==(const AttrValue& other) const;

 private:
  template <Kind kind>
  const auto& get() const;

  std::variant<std::monostate, std::string, int64_t, float, bool, DType, Shape, Constant,
               std::shared_ptr<const FunctionRef>, AttrPlaceholder, List>
      value_;
};

/// TensorFlow's word for the kind: "string", "int", "type", "func".
std::string_view to_string(AttrValue::Kind kind);
/// As rule notation spells it, with a tensor's values cut short.
std::string to_string(const AttrValue& value);

/// Attributes by name, kept sorted so that equal sets are written as equal bytes.
class Attrs {
 public:
  using Entry = std::pair<std::string, AttrValue>;

  Attrs() = default;
  Attrs(std::initializer_list<Entry> entries);

  const AttrValue* find(std::string_view name) const;
  void set(std::string_view name, AttrValue value);
  /// False if there was none.
  bool erase(std::string_view name);
  void reserve(size_t count) { entries_.reserve(count); }

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  bool operator==(const Attrs&) const = default;

 private:
  std::vector<Entry> entries_;
};

/// Whether the attribute is there, and is true.
bool has_flag(const Attrs& attrs, std::string_view name);

struct FunctionRef {
  std::string name;
  Attrs attrs{};
  bool operator==(const FunctionRef&) const = default;
};

}  // namespace graft
