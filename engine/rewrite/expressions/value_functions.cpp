#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "engine/base/limits.h"
#include "engine/base/vectors.h"
#include "engine/rewrite/expressions/evaluator.h"
#include "engine/rewrite/expressions/value_map.h"
#include "engine/rewrite/expressions/vocabulary.h"
#include "engine/rewrite/firing/refusal.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

const RE2& compiled_regex(const std::string& pattern) {
  thread_local std::unordered_map<std::string, RE2> compiled;
  const RE2& regex = compiled.try_emplace(pattern, pattern, RE2::Quiet).first->second;
  if (!regex.ok()) fail("bad regular expression: {}", regex.error());
  return regex;
}

Value substituted(const RuleCall& call) {
  std::string text = call[0].text();
  const RE2& regex = compiled_regex(call[1].text());
  std::string problem;
  if (!regex.CheckRewriteString(call[2].text(), &problem)) fail("bad substitute: {}", problem);
  RE2::GlobalReplace(&text, regex, call[2].text());
  return text;
}

void add_leaves(Workspace& workspace, const Value& value, Value::List& leaves) {
  const Value plain = as_elements(workspace, value);
  if (const Tensor* large = plain.get<Tensor>()) {
    const std::vector<double> numbers = to_doubles(*large);
    leaves.insert(leaves.end(), numbers.begin(), numbers.end());
  } else if (const Value::List* items = plain.get<Value::List>()) {
    for (const Value& item : *items) add_leaves(workspace, item, leaves);
  } else {
    leaves.push_back(plain);
  }
}

/// The numbers, texts and bools in all the arguments, however they are nested.
Value::List leaves_of(const RuleCall& call) {
  Value::List leaves;
  for (const Value& argument : call.arguments) add_leaves(call.workspace, argument, leaves);
  return leaves;
}

Value has_truth(const RuleCall& call, bool wanted) {
  const Tensor* tensor = call[0].get<Tensor>();
  if (tensor != nullptr && tensor->dtype() == DType::boolean)
    return std::ranges::count(tensor->values<bool>(), wanted) > 0;
  Value found = false;
  for (const Value& leaf : leaves_of(call)) {
    const std::optional<bool> truth = truth_of(leaf);
    if (truth == wanted) return true;
    if (!truth) found = Value();
  }
  return found;
}

Value all_hold(const RuleCall& call) {
  const Value any_false = has_truth(call, false);
  return any_false.is_unknown() ? any_false : Value(!*any_false.get<bool>());
}

Value accumulated(const RuleCall& call, std::string_view symbol, int64_t start) {
  Value total = start;
  for (const Value& leaf : leaves_of(call))
    total = apply_operator(call.workspace, nullptr, symbol, total, leaf);
  return total;
}

Value extreme(const RuleCall& call, std::string_view better) {
  const Value::List leaves = leaves_of(call);
  const auto is_open = [](const Value& leaf) {
    return leaf.is_unknown() || std::isnan(leaf.number().value_or(0));
  };
  if (leaves.empty() || std::ranges::any_of(leaves, is_open)) return {};
  return *std::ranges::min_element(leaves, [&](const Value& a, const Value& b) {
    return *truth_of(apply_operator(call.workspace, nullptr, better, a, b));
  });
}

Value length_of(const RuleCall& call) {
  if (call[0].is<std::string>()) return int64_t{std::ssize(call[0].text())};
  if (call[0].is_tensor())
    return item_of(call.workspace, member_of(call.workspace, call[0], "shape"), int64_t{0});
  return call[0].number() ? Value() : Value(int64_t{std::ssize(call[0].list())});
}

Value sorted_leaves(const RuleCall& call) {
  Value::List leaves = leaves_of(call);
  if (extreme(call, "<").is_unknown() && !leaves.empty()) return {};
  std::ranges::stable_sort(leaves, [&](const Value& a, const Value& b) {
    return *truth_of(apply_operator(call.workspace, nullptr, "<", a, b));
  });
  return leaves;
}

Value counted_up(const RuleCall& call) {
  if (call[0].integer() > limits::ports) fail("range() gives at most {} numbers", limits::ports);
  Value::List numbers;
  for (int64_t number = 0; number < call[0].integer(); ++number) numbers.emplace_back(number);
  return numbers;
}

Value taken(const RuleCall& call) {
  const Value indices = as_elements(call.workspace, call[1]);
  if (!indices.is<Value::List>()) return {};
  return mapped(indices.list(), [&](const Value& index) { return item_of(call.workspace, call[0], index); });
}

Value zipped(const RuleCall& call) {
  const Value::List lists =
      mapped(call.arguments, [&](const Value& list) { return as_elements(call.workspace, list); });
  if (!std::ranges::all_of(lists, &Value::is<Value::List>)) return {};
  Value::List rows(lists[0].list().size());
  // Cutting the longer lists short would silently lose tensors.
  if (std::ranges::any_of(lists, [&](const Value& list) { return list.list().size() != rows.size(); }))
    refuse(Refusal::Reason::invalid_node, "the lists given to zip() differ in length");
  for (size_t i = 0; i < rows.size(); ++i)
    rows[i] = mapped(lists, [&](const Value& list) { return list.list()[i]; });
  return rows;
}

Value enumerated(const RuleCall& call) {
  const Value items = as_elements(call.workspace, call[0]);
  if (!items.is<Value::List>()) return {};
  int64_t place = 0;
  return mapped(items.list(), [&](const Value& item) { return Value(Value::List{place++, item}); });
}

Value running_sums(const RuleCall& call) {
  if (as_elements(call.workspace, call[0]).is_unknown()) return {};
  Value total = int64_t{0};
  return mapped(leaves_of(call), [&](const Value& leaf) {
    return total = apply_operator(call.workspace, nullptr, "+", total, leaf);
  });
}

/// As TensorFlow's Unique: the distinct items, and for each item its place among those.
std::pair<Value, Value> distinct_items(const RuleCall& call) {
  const Value items = as_elements(call.workspace, call[0]);
  if (!items.is<Value::List>() || items.has_unknown()) return {};
  Value::List distinct;
  ValueMap<int64_t> places;
  Value::List indices = mapped(items.list(), [&](const Value& item) {
    const auto [place, is_new] = places.try_emplace(item, std::ssize(distinct));
    if (is_new) distinct.push_back(item);
    return Value(place->second);
  });
  return {std::move(distinct), std::move(indices)};
}

Value common_divisor(const RuleCall& call) {
  int64_t divisor = 0;
  for (const Value& leaf : leaves_of(call)) {
    if (leaf.is_unknown()) return {};
    if (leaf.integer() < 0) fail("gcd() takes no negative numbers");
    divisor = std::gcd(divisor, leaf.integer());
  }
  return divisor;
}

Value with_unknown_filled(const RuleCall& call) {
  if (!call[0].is<Value::List>()) return call[0].is_unknown() ? call[1] : call[0];
  Value::List items = call[0].list();
  std::ranges::replace_if(items, &Value::is_unknown, call[1]);
  return items;
}

Value on_number(const RuleCall& call, const std::function<Value(double)>& compute) {
  const Value plain = as_elements(call.workspace, call[0]);
  if (plain.is_unknown()) return {};
  if (!plain.number()) fail("expected a number, not {}", plain.kind_name());
  return compute(*plain.number());
}

RuleFunction taking_unknown(RuleFunction function) {
  function.takes_unknown = true;
  return function;
}

}  // namespace

std::vector<RuleFunction> value_functions() {
  return {
      describe_function("matches(text, regex)", "Whether an RE2 expression matches any part of the text.",
                        [](const RuleCall& call) -> Value {
                          return RE2::PartialMatch(call[0].text(), compiled_regex(call[1].text()));
                        }),
      describe_function("substitute(text, regex, new)",
                        "The text with each match replaced; `\\1` is the first group.", substituted),
      describe_function("str(value)", "The value as text.",
                        [](const RuleCall& call) -> Value {
                          return call[0].is<std::string>() ? call[0] : Value(describe(call[0], call.graph()));
                        }),
      describe_function("len(list)", "The length of a list or a text, or a tensor's first dimension.",
                        length_of),
      describe_function("all(values)", "Whether every element is true.", all_hold),
      describe_function("any(values)", "Whether some element is true.",
                        [](const RuleCall& call) { return has_truth(call, true); }),
      describe_function("min(values...)", "The least element.",
                        [](const RuleCall& call) { return extreme(call, "<"); }),
      describe_function("max(values...)", "The greatest element.",
                        [](const RuleCall& call) { return extreme(call, ">"); }),
      describe_function("sum(values)", "The sum of the elements.",
                        [](const RuleCall& call) { return accumulated(call, "+", 0); }),
      describe_function("prod(values)", "The product of the elements.",
                        [](const RuleCall& call) { return accumulated(call, "*", 1); }),
      describe_function("flat(values)", "The elements of a constant or of nested lists, as one list.",
                        [](const RuleCall& call) -> Value { return leaves_of(call); }),
      describe_function("sorted(values)", "The elements as one list, in rising order.", sorted_leaves),
      describe_function("range(count)", "The list `[0, 1, ..., count - 1]`.", counted_up),
      describe_function("take(list, indices)", "The list's items at these indices.", taken),
      yielding_to_ops(describe_function(
          "zip(lists...)", "For each place, a list of the items there. The lists have one length.", zipped)),
      yielding_to_ops(
          describe_function("enumerate(list)", "For each item, a list of its index and itself.", enumerated)),
      yielding_to_ops(describe_function(
          "cumsum(values)", "The running sums: `cumsum([2, 3, 4])` is `[2, 5, 9]`.", running_sums)),
      yielding_to_ops(describe_function("unique(list)", "The list without its repeats, in order.",
                                        [](const RuleCall& call) { return distinct_items(call).first; })),
      yielding_to_ops(describe_function("unique_index(list)", "For each item, its index in `unique(list)`.",
                                        [](const RuleCall& call) { return distinct_items(call).second; })),
      yielding_to_ops(
          describe_function("gcd(values)", "The greatest common divisor of the elements.", common_divisor)),
      describe_function("abs(number)", "The magnitude.",
                        [](const RuleCall& call) {
                          return on_number(call, [&](double number) {
                            const Value plain = as_elements(call.workspace, call[0]);
                            return number < 0 ? negated(call.workspace, nullptr, plain) : plain;
                          });
                        }),
      describe_function("sqrt(number)", "The square root.",
                        [](const RuleCall& call) {
                          return on_number(
                              call, [](double number) { return number < 0 ? Value() : std::sqrt(number); });
                        }),
      taking_unknown(describe_function("is_known(value)",
                                       "Whether the value, and all that is in it, is known.",
                                       [](const RuleCall& call) -> Value { return !call[0].has_unknown(); })),
      describe_function("count_unknown(list)", "How many of the list's items are unknown.",
                        [](const RuleCall& call) -> Value {
                          return int64_t{std::ranges::count_if(leaves_of(call), &Value::is_unknown)};
                        }),
      taking_unknown(describe_function("fill_unknown(value, other)",
                                       "`other` in place of the value, or of a list's items, where unknown.",
                                       with_unknown_filled)),
  };
}

}  // namespace graft
