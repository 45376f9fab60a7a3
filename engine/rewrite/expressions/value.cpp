#include "engine/rewrite/expressions/value.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/base/decimal.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/numbering.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

using FunctionValue = std::shared_ptr<const FunctionRef>;

Value::List flat_elements(const Tensor& tensor) {
  const auto listed = [](const auto& items) { return Value::List(items.begin(), items.end()); };
  if (tensor.dtype() == DType::string) return listed(tensor.values<std::string>());
  if (tensor.dtype() == DType::boolean) return listed(tensor.values<bool>());
  if (is_integer(tensor.dtype())) return listed(to_integers(tensor));
  std::vector<double> reals = to_doubles(tensor);
  if (tensor.dtype() == DType::float32) std::ranges::transform(reals, reals.begin(), as_written);
  return listed(reals);
}

Value nested(std::span<const int64_t> dims, Value::List::const_iterator& next) {
  if (dims.empty()) return *next++;
  Value::List items(dims[0]);
  for (Value& item : items) item = nested(dims.subspan(1), next);
  return items;
}

void collect_leaves(const Value& value, std::span<const int64_t> dims, Value::List& leaves) {
  const Value::List* items = value.get<Value::List>();
  if (items == nullptr ? !dims.empty() : dims.empty() || std::ssize(*items) != dims[0]) {
    fail("the lists of a constant differ in length");
  }
  if (items == nullptr) return leaves.push_back(value);
  for (const Value& item : *items) collect_leaves(item, dims.subspan(1), leaves);
}

template <typename T>
std::optional<Tensor> tensor_if_all(const Dims& dims, const Value::List& leaves) {
  std::vector<T> elements;
  for (const Value& leaf : leaves) {
    if constexpr (std::is_same_v<T, double>) {
      if (!leaf.number()) return std::nullopt;
      elements.push_back(*leaf.number());
    } else {
      if (!leaf.is<T>()) return std::nullopt;
      elements.push_back(*leaf.get<T>());
    }
  }
  return Tensor::of(dims, elements);
}

template <typename T>
bool both_are_and_equal(const Value& a, const Value& b) {
  return a.is<T>() && b.is<T>() && *a.get<T>() == *b.get<T>();
}

}  // namespace

bool Value::has_unknown() const {
  return is_unknown() || (is<List>() && std::ranges::any_of(list(), &Value::has_unknown));
}

std::optional<Port> Value::port() const {
  if (const NodeRef* node = get<NodeRef>()) return Port{node->id};
  return is<Port>() ? std::optional(*get<Port>()) : std::nullopt;
}

std::optional<double> Value::number() const {
  if (const int64_t* whole = get<int64_t>()) return static_cast<double>(*whole);
  return is<double>() ? std::optional(*get<double>()) : std::nullopt;
}

int64_t Value::integer() const {
  if (!is<int64_t>()) fail("expected an integer, not {}", kind_name());
  return *get<int64_t>();
}

const std::string& Value::text() const {
  if (!is<std::string>()) fail("expected a text, not {}", kind_name());
  return *get<std::string>();
}

const Value::List& Value::list() const {
  if (!is<List>()) fail("expected a list, not {}", kind_name());
  return *get<List>();
}

std::string_view Value::kind_name() const {
  constexpr std::array names = {"an unknown value", "none",       "a bool", "an integer", "a number",
                                "a text",           "a dtype",    "a node", "a tensor",   "a constant",
                                "attributes",       "a function", "a list"};
  return names[value_.index()];
}

Value to_value(const AttrValue& attr) {
  switch (attr.kind()) {
    case AttrValue::Kind::text: return attr.text();
    case AttrValue::Kind::integer: return attr.integer();
    case AttrValue::Kind::real: return as_written(attr.real());
    case AttrValue::Kind::boolean: return attr.boolean();
    case AttrValue::Kind::dtype: return attr.dtype();
    case AttrValue::Kind::shape: return to_value(attr.shape());
    case AttrValue::Kind::tensor: return attr.constant().tensor();
    case AttrValue::Kind::function: return std::make_shared<const FunctionRef>(attr.function());
    case AttrValue::Kind::placeholder: return {};
    case AttrValue::Kind::none:
    case AttrValue::Kind::list: break;
  }
  return mapped(attr.list(), [&](const AttrValue& item) { return to_value(item); });
}

Value to_value(const Shape& shape) {
  if (!shape.has_rank()) return {};
  return mapped(shape.dims(), [](int64_t dim) { return dim == unknown_dim ? Value() : Value(dim); });
}

Value elements_of(const Tensor& tensor) {
  constexpr int64_t most_listed = 4096;
  const auto is_long = [](int64_t length) { return length > most_listed; };
  if (is_long(tensor.size()) || (tensor.size() == 0 && tensor.rank() > 2) ||
      std::ranges::any_of(tensor.dims(), is_long)) {
    return tensor;
  }
  const Value::List flat = flat_elements(tensor);
  auto next = flat.begin();
  return nested(tensor.dims(), next);
}

AttrValue to_attr(const Value& value) {
  if (value.is_unknown()) return unknown_dim;
  if (value.is<Value::None>()) return {};
  if (value.is<bool>()) return *value.get<bool>();
  if (value.is<int64_t>()) return value.integer();
  if (value.is<double>()) return static_cast<float>(*value.get<double>());
  if (value.is<std::string>()) return value.text();
  if (value.is<DType>()) return *value.get<DType>();
  if (value.is<Tensor>()) return *value.get<Tensor>();
  if (value.is<FunctionValue>()) return **value.get<FunctionValue>();
  if (!value.is<Value::List>()) fail("an attribute cannot be {}", value.kind_name());
  return mapped(value.list(), to_attr);
}

Tensor to_bare_tensor(const Value& value) {
  Dims dims;
  for (const Value* level = &value; level->is<Value::List>(); level = level->list().data()) {
    dims.push_back(std::ssize(level->list()));
    if (dims.back() == 0) break;
  }
  Value::List leaves;
  collect_leaves(value, dims, leaves);
  for (const auto convert :
       {tensor_if_all<int64_t>, tensor_if_all<double>, tensor_if_all<bool>, tensor_if_all<std::string>}) {
    if (std::optional<Tensor> tensor = convert(dims, leaves)) return *tensor;
  }
  fail("a constant holds numbers, texts or bools of one kind, not {}", leaves.back().kind_name());
}

std::optional<bool> are_equal(const Value& a, const Value& b) {
  if (a.is_unknown() || b.is_unknown()) return std::nullopt;
  if (a.is<int64_t>() && b.is<int64_t>()) return a.integer() == b.integer();
  if (a.number() && b.number()) return *a.number() == *b.number();
  if (a.port() && b.port()) return *a.port() == *b.port();
  if (a.is<Tensor>() && b.is<Tensor>()) return identical(*a.get<Tensor>(), *b.get<Tensor>());
  if (a.is<Tensor>() != b.is<Tensor>()) {
    const Value listed = elements_of(*(a.is<Tensor>() ? a : b).get<Tensor>());
    return listed.is<Tensor>() ? false : are_equal(listed, a.is<Tensor>() ? b : a);
  }
  if (a.is<Value::List>() && b.is<Value::List>()) {
    if (a.list().size() != b.list().size()) return false;
    std::optional<bool> all = true;
    for (size_t i = 0; i < a.list().size(); ++i) {
      const std::optional<bool> same = are_equal(a.list()[i], b.list()[i]);
      if (same == false) return false;
      if (!same) all.reset();
    }
    return all;
  }
  if (a.is<Value::AttrsOf>() && b.is<Value::AttrsOf>())
    return same_operation(*a.get<Value::AttrsOf>()->node, *b.get<Value::AttrsOf>()->node, Likeness::value);
  if (a.is<FunctionValue>() && b.is<FunctionValue>()) return to_attr(a) == to_attr(b);
  if (a.is<FunctionValue>()) return are_equal((*a.get<FunctionValue>())->name, b);
  if (a.is<DType>() && b.is<std::string>()) return parse_dtype(b.text()) == *a.get<DType>();
  if (a.is<std::string>() && (b.is<DType>() || b.is<FunctionValue>())) return are_equal(b, a);
  return both_are_and_equal<std::string>(a, b) || both_are_and_equal<bool>(a, b) ||
         both_are_and_equal<DType>(a, b) || (a.is<Value::None>() && b.is<Value::None>());
}

bool are_alike(const Value& a, const Value& b) {
  if (a.is<Value::List>() && b.is<Value::List>()) return std::ranges::equal(a.list(), b.list(), are_alike);
  const auto is_open = [](const Value& value) {
    return value.is_unknown() || value.is<Value::None>() || value.number() == unknown_dim;
  };
  return are_equal(a, b).value_or(is_open(a) && is_open(b));
}

std::optional<bool> truth_of(const Value& value) {
  if (const bool* truth = value.get<bool>()) return *truth;
  if (value.is_unknown()) return std::nullopt;
  if (value.is<Value::None>()) return false;
  if (value.port()) return true;
  if (value.number()) return *value.number() != 0;
  if (value.is<std::string>()) return !value.text().empty();
  const Tensor* tensor = value.get<Tensor>();
  if (tensor != nullptr && tensor->size() == 1) return truth_of(flat_elements(*tensor)[0]);
  throw Error(fmt::format("{} is neither true nor false", value.kind_name()), "use all(), any() or len()");
}

std::string describe(const Value& value, const Graph& graph) {
  constexpr size_t most_shown = 8;
  if (value.is_unknown()) return "?";
  if (value.is<Value::None>()) return "none";
  if (const std::optional<Port> port = value.port()) return graph.name(*port);
  if (const double* real = value.get<double>()) return fmt::format("{}", *real);
  if (const Tensor* tensor = value.get<Tensor>()) return format_values(*tensor, most_shown);
  if (const auto* attrs = value.get<Value::AttrsOf>()) return attrs->node->name + ".attrs";
  if (!value.is<Value::List>()) return to_string(to_attr(value));
  std::vector<std::string> items;
  for (const Value& item : value.list()) {
    items.push_back(items.size() < most_shown ? describe(item, graph) : "...");
    if (items.size() > most_shown) break;
  }
  return "[" + join(items, ", ") + "]";
}

}  // namespace graft
