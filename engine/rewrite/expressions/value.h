#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/graph/graph.h"

namespace graft {

/// What a rule's names and expressions stand for.
class Value {
 public:
  /// Such as a dynamic dimension. Whatever is computed from it is unknown too.
  struct Unknown {};
  struct None {};
  /// Where a tensor is wanted, stands for its first output.
  struct NodeRef {
    NodeId id;
  };
  /// `n.attrs`.
  struct AttrsOf {
    std::shared_ptr<const Node> node;
  };
  using List = std::vector<Value>;
  /// A Port is a tensor of the graph; a Tensor is a constant that is not in the graph yet.
  using Variant = std::variant<Unknown, None, bool, int64_t, double, std::string, DType, NodeRef, Port,
                               Tensor, AttrsOf, std::shared_ptr<const FunctionRef>, List>;

  Value() = default;
  template <typename T>
    requires(!std::is_same_v<std::remove_cvref_t<T>, Value> && std::is_constructible_v<Variant, T>)
  Value(T&& value) : value_(stored(std::forward<T>(value))) {}

  template <typename T>
  const T* get() const {
    if constexpr (std::is_same_v<T, List>) {
      const SharedList* items = std::get_if<SharedList>(&value_);
      return items != nullptr ? items->get() : nullptr;
    } else {
      return std::get_if<T>(&value_);
    }
  }
  template <typename T>
  bool is() const {
    return get<T>() != nullptr;
  }
  bool is_unknown() const { return is<Unknown>(); }
  /// Also inside lists.
  bool has_unknown() const;
  bool is_tensor() const { return is<Port>() || is<NodeRef>() || is<Tensor>(); }
  /// Of a node or a tensor of the graph.
  std::optional<Port> port() const;
  std::optional<double> number() const;

  /// Each fails, naming both kinds, on a value of another kind.
  int64_t integer() const;
  const std::string& text() const;
  const List& list() const;

  /// "a number", "a tensor".
  std::string_view kind_name() const;

 private:
  /// So that naming a long list inside a comprehension copies nothing.
  using SharedList = std::shared_ptr<const List>;

  template <typename T>
  static decltype(auto) stored(T&& value) {
    if constexpr (std::is_same_v<std::remove_cvref_t<T>, List>) {
      return std::make_shared<const List>(std::forward<T>(value));
    } else {
      return std::forward<T>(value);
    }
  }

  std::variant<Unknown, None, bool, int64_t, double, std::string, DType, NodeRef, Port, Tensor, AttrsOf,
               std::shared_ptr<const FunctionRef>, SharedList>
      value_;
};

Value to_value(const AttrValue& attr);
/// A list, with unknown dimensions unknown.
Value to_value(const Shape& shape);
/// A number, text or bool, or nested lists of them; a large tensor stays a tensor.
Value elements_of(const Tensor& tensor);
/// An unknown becomes -1, as in a shape.
AttrValue to_attr(const Value& value);
/// Numbers, texts or bools, alone or in nested lists, as int64, float64, string or bool.
Tensor to_bare_tensor(const Value& value);

/// Nothing when that depends on something unknown.
std::optional<bool> are_equal(const Value& a, const Value& b);
/// As `are_equal`, with unknowns the same as each other and as -1.
bool are_alike(const Value& a, const Value& b);
/// Nothing when unknown. Fails on a value that is neither true nor false.
std::optional<bool> truth_of(const Value& value);

/// As rule notation spells it, with tensors by their names.
std::string describe(const Value& value, const Graph& graph);

}  // namespace graft
