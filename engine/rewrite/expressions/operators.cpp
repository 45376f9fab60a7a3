#include <array>
#include <cmath>

#include "engine/base/vectors.h"
#include "engine/notation/syntax.h"
#include "engine/rewrite/expressions/evaluator.h"
#include "engine/rewrite/expressions/new_nodes.h"

namespace graft {
namespace {

bool is_equality(std::string_view symbol) { return symbol == "==" || symbol == "!="; }
bool is_ordering(std::string_view symbol) { return symbol[0] == '<' || symbol[0] == '>'; }

Value from_truth(std::optional<bool> truth, bool inverted) {
  return truth ? Value(*truth != inverted) : Value();
}

std::optional<bool> is_contained(const Value& item, const Value& container) {
  if (item.is_unknown() || container.is_unknown()) return std::nullopt;
  if (const auto* attrs = container.get<Value::AttrsOf>())
    return attrs->node->attrs.find(item.text()) != nullptr;
  if (container.is<std::string>()) return container.text().find(item.text()) != std::string::npos;
  if (container.is<Tensor>()) return std::nullopt;
  if (container.number()) return are_equal(item, container);
  std::optional<bool> found = false;
  for (const Value& candidate : container.list()) {
    const std::optional<bool> same = are_equal(item, candidate);
    if (same == true) return true;
    if (!same) found.reset();
  }
  return found;
}

template <typename T>
bool are_in_order(std::string_view symbol, const T& a, const T& b) {
  if (symbol[0] == '<') return symbol.size() == 1 ? a < b : a <= b;
  return symbol.size() == 1 ? a > b : a >= b;
}

/// Nothing where the result is no integer, or does not fit one.
std::optional<int64_t> on_integers(std::string_view symbol, int64_t a, int64_t b) {
  int64_t result = 0;
  if (symbol == "+" && !__builtin_add_overflow(a, b, &result)) return result;
  if (symbol == "-" && !__builtin_sub_overflow(a, b, &result)) return result;
  if (symbol == "*" && !__builtin_mul_overflow(a, b, &result)) return result;
  if (symbol == "**" && b >= 0) {
    constexpr double largest_exact = 0x1p53;
    const double power = std::pow(a, b);
    return std::abs(power) <= largest_exact ? std::optional(std::llround(power)) : std::nullopt;
  }
  if ((symbol != "//" && symbol != "%") || b == 0 || (a == INT64_MIN && b == -1)) return std::nullopt;
  const bool rounds_down = a % b != 0 && (a < 0) != (b < 0);
  return symbol == "//" ? a / b - (rounds_down ? 1 : 0) : a % b + (rounds_down ? b : 0);
}

Value on_numbers(std::string_view symbol, const Value& left, const Value& right) {
  if (left.is<int64_t>() && right.is<int64_t>()) {
    if (is_ordering(symbol)) return are_in_order(symbol, left.integer(), right.integer());
    if (const std::optional<int64_t> result = on_integers(symbol, left.integer(), right.integer()))
      return *result;
  }
  const double a = *left.number();
  const double b = *right.number();
  if (is_ordering(symbol)) return are_in_order(symbol, a, b);
  if (symbol == "+") return a + b;
  if (symbol == "-") return a - b;
  if (symbol == "*") return a * b;
  if (symbol == "**") return std::pow(a, b);
  if (b == 0) return {};
  if (symbol == "/") return a / b;
  return symbol == "//" ? std::floor(a / b) : a - b * std::floor(a / b);
}

Value on_tensors(Workspace& workspace, Draft* draft, std::string_view symbol, const Value& a,
                 const Value& b) {
  const bool joins_strings =
      symbol == "+" && are_equal(member_of(workspace, a.is_tensor() ? a : b, "dtype"), DType::string) == true;
  return build_node(workspace, draft, make_node("", joins_strings ? "Add" : op_of_symbol(symbol)),
                    std::array{a, b});
}

/// `x == 1` asks about values; between two tensors of the graph, `==` asks whether they are one.
Value equality(Workspace& workspace, std::string_view symbol, const Value& a, const Value& b) {
  const auto is_plain = [](const Value& value) { return !value.is_tensor() && !value.is<Value::None>(); };
  const Value left = is_plain(b) || b.is<Tensor>() ? as_elements(workspace, a) : a;
  const Value right = is_plain(a) || a.is<Tensor>() ? as_elements(workspace, b) : b;
  if (left.is<Tensor>() ? right.number() : right.is<Tensor>() ? left.number() : std::nullopt) {
    return on_tensors(workspace, nullptr, symbol, left, right);
  }
  if (left.is<Value::List>() ? !right.number() : !right.is<Value::List>() || !left.number()) {
    return from_truth(are_equal(left, right), symbol == "!=");
  }
  return mapped((left.number() ? right : left).list(), [&](const Value& item) {
    return equality(workspace, symbol, item, left.number() ? left : right);
  });
}

}  // namespace

Value apply_operator(Workspace& workspace, Draft* draft, std::string_view symbol, const Value& a,
                     const Value& b) {
  if (a.is_unknown() || b.is_unknown()) return {};
  if (symbol == "in" || symbol == "not in")
    return from_truth(is_contained(a, as_elements(workspace, b)), symbol != "in");
  if (is_equality(symbol)) return equality(workspace, symbol, a, b);
  if (a.is_tensor() || b.is_tensor()) return on_tensors(workspace, draft, symbol, a, b);
  if (a.number() && b.number()) return on_numbers(symbol, a, b);
  if (a.is<std::string>() && b.is<std::string>()) {
    if (symbol == "+") return a.text() + b.text();
    if (is_ordering(symbol)) return are_in_order(symbol, a.text(), b.text());
  }
  const bool left_is_list = a.is<Value::List>();
  if (left_is_list && b.is<Value::List>() && symbol == "+") {
    Value::List joined = a.list();
    joined.insert(joined.end(), b.list().begin(), b.list().end());
    return joined;
  }
  if (left_is_list ? !b.number() : !b.is<Value::List>() || !a.number()) {
    fail("'{}' cannot take {} and {}", symbol, a.kind_name(), b.kind_name());
  }
  return mapped((left_is_list ? a : b).list(), [&](const Value& item) {
    return apply_operator(workspace, draft, symbol, left_is_list ? item : a, left_is_list ? b : item);
  });
}

Value negated(Workspace& workspace, Draft* draft, const Value& value) {
  if (value.is_tensor()) return build_node(workspace, draft, make_node("", "Neg"), std::array{value});
  return apply_operator(workspace, draft, "*", int64_t{-1}, value);
}

}  // namespace graft
