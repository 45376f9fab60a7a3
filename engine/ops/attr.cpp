#include "engine/ops/attr.h"

#include <algorithm>
#include <array>
#include <bit>

#include "engine/base/error.h"
#include "engine/base/hash.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

std::string describe_constant(const Constant& constant) {
  constexpr int64_t most_shown = 8;
  std::string type = describe_type(constant.dtype(), constant.dims());
  if (constant.is_opaque() || constant.size() > most_shown) return type;
  return type + " " + format_values(constant.tensor(), most_shown);
}

}  // namespace

AttrValue::AttrValue(FunctionRef function)
    : value_(std::make_shared<const FunctionRef>(std::move(function))) {}

template <AttrValue::Kind wanted>
const auto& AttrValue::get() const {
  if (kind() != wanted)
    fail("expected an attribute of kind {} but got {}", to_string(wanted), to_string(*this));
  return std::get<static_cast<size_t>(wanted)>(value_);
}

const std::string& AttrValue::text() const { return get<Kind::text>(); }
int64_t AttrValue::integer() const { return get<Kind::integer>(); }
float AttrValue::real() const { return get<Kind::real>(); }
bool AttrValue::boolean() const { return get<Kind::boolean>(); }
DType AttrValue::dtype() const { return get<Kind::dtype>(); }
const Shape& AttrValue::shape() const { return get<Kind::shape>(); }
const Constant& AttrValue::constant() const { return get<Kind::tensor>(); }
const FunctionRef& AttrValue::function() const { return *get<Kind::function>(); }
const AttrPlaceholder& AttrValue::placeholder() const { return get<Kind::placeholder>(); }

const AttrValue::List& AttrValue::list() const {
  static const List empty;
  return kind() == Kind::none ? empty : get<Kind::list>();
}

std::vector<int64_t> AttrValue::integers() const { return mapped(list(), &AttrValue::integer); }

std::vector<DType> AttrValue::dtypes() const { return mapped(list(), &AttrValue::dtype); }

uint64_t AttrValue::hash() const {
  uint64_t hash = value_.index();
  switch (kind()) {
    case Kind::none: break;
    case Kind::text: return hash_bytes(text());
    case Kind::integer: return hash_combine(hash, integer());
    case Kind::real: return hash_combine(hash, std::bit_cast<uint32_t>(real()));
    case Kind::boolean: return hash_combine(hash, boolean() ? 1 : 0);
    case Kind::dtype: return hash_combine(hash, static_cast<uint64_t>(dtype()));
    case Kind::shape: return hash_bytes(to_string(shape()));
    case Kind::tensor: return constant().hash();
    case Kind::function: return hash_bytes(function().name);
    case Kind::placeholder: return hash_bytes(placeholder().name);
    case Kind::list:
      for (const AttrValue& item : list()) hash = hash_combine(hash, item.hash());
  }
  return hash;
}

bool AttrValue::operator==(const AttrValue& other) const {
  if (kind() != other.kind()) return false;
  if (kind() == Kind::real) return std::bit_cast<uint32_t>(real()) == std::bit_cast<uint32_t>(other.real());
  if (kind() == Kind::function) return function() == other.function();
  return value_ == other.value_;
}

std::string_view to_string(AttrValue::Kind kind) {
  constexpr std::array names = {"none",  "string", "int",  "float",       "bool", "type",
                                "shape", "tensor", "func", "placeholder", "list"};
  return names[static_cast<size_t>(kind)];
}

std::string to_string(const AttrValue& value) {
  using Kind = AttrValue::Kind;
  switch (value.kind()) {
    case Kind::none: return "none";
    case Kind::text: return quoted_text(value.text());
    case Kind::integer: return std::to_string(value.integer());
    case Kind::real: return format_element(Tensor::scalar(value.real()), 0);
    case Kind::boolean: return value.boolean() ? "true" : "false";
    case Kind::dtype: return to_string(value.dtype());
    case Kind::shape: return to_string(value.shape());
    case Kind::tensor: return describe_constant(value.constant());
    case Kind::function: return quoted_text(value.function().name);
    case Kind::placeholder: return "$" + value.placeholder().name;
    case Kind::list: break;
  }
  return "[" + join(mapped(value.list(), [](const AttrValue& item) { return to_string(item); }), ", ") + "]";
}

Attrs::Attrs(std::initializer_list<Entry> entries) {
  reserve(entries.size());
  for (const auto& [name, value] : entries) set(name, value);
}

const AttrValue* Attrs::find(std::string_view name) const {
  for (const auto& [key, value] : entries_) {
    if (key == name) return &value;
  }
  return nullptr;
}

void Attrs::set(std::string_view name, AttrValue value) {
  const auto place = std::ranges::lower_bound(entries_, name, {}, &Entry::first);
  if (place != entries_.end() && place->first == name) {
    place->second = std::move(value);
  } else {
    entries_.emplace(place, name, std::move(value));
  }
}

bool Attrs::erase(std::string_view name) {
  return std::erase_if(entries_, [&](const Entry& entry) { return entry.first == name; }) > 0;
}

bool has_flag(const Attrs& attrs, std::string_view name) {
  const AttrValue* value = attrs.find(name);
  return value != nullptr && *value == AttrValue(true);
}

}  // namespace graft
