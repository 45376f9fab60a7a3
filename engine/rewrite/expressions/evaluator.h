#pragma once

#include <span>
#include <string_view>

#include "engine/rewrite/expressions/value.h"
#include "engine/rewrite/workspace.h"
#include "engine/rules/rule.h"

// The meaning of conditions and replacements. The evaluator computes a Term's Value, with operators, members
// and the functions of the vocabulary (vocabulary.h); new_nodes.h builds the nodes of a replacement. What is
// not known statically stays unknown, and never makes a condition true. A condition changes nothing.

namespace graft {

class Draft;

/// Computes the terms of one match. A term that makes no sense fails, pointing at itself.
class Evaluator {
 public:
  /// Without a draft, as in a condition, terms cannot change the graph.
  Evaluator(Workspace& workspace, std::span<const Value> bindings, Draft* draft = nullptr)
      : workspace_(workspace), bindings_(bindings), draft_(draft) {}

  Value evaluate(const Term& term);
  /// False too when unknown.
  bool holds(const Term& condition) { return truth(condition).value_or(false); }
  /// From now on, adds each node whose op, attributes or inputs a term reads.
  void note_opened_nodes(std::vector<NodeId>& opened) { opened_ = &opened; }

 private:
  Value member(const Value& owner, std::string_view name);
  Value evaluate_unlocated(const Term& term);
  std::optional<bool> truth(const Term& term);
  /// With spreads spread.
  Value::List evaluate_all(std::span<const Term> terms);
  Value connect(const Term& term);
  Value call(const Term& term);
  Value construct(const Op& op, std::span<const Term> inputs, const std::vector<Term>& written);
  Value repeat(const Term& comprehension);
  void bind_items(const Term& names, const Value& value);

  Workspace& workspace_;
  std::span<const Value> bindings_;
  Draft* draft_;
  std::vector<NodeId>* opened_ = nullptr;
  /// What the names of the comprehensions around a term stand for.
  Value::List items_;
};

/// Whether the member tells what a node computes.
inline bool opens_node(std::string_view member) {
  return member == "op" || member == "attrs" || member == "inputs";
}

Value literal_value(const Literal& literal);

/// Sets an attribute to the value, as the attribute's kind wants it.
void set_attr_from(Workspace& workspace, Node& node, const std::string& name, const Value& value);

/// `value.name`.
Value member_of(Workspace& workspace, const Value& value, std::string_view name);
/// `value[index]`, `value[from:to]` and `value:port`.
Value item_of(Workspace& workspace, const Value& value, const Value& index);
Value slice_of(Workspace& workspace, const Value& value, const Value& from, const Value& to);
Value output_of(Workspace& workspace, const Value& value, int port);
/// A constant tensor's elements, unknown for another tensor, and any other value as it is.
Value as_elements(Workspace& workspace, const Value& value);

/// Arithmetic and comparison. On tensors they are ops.
Value apply_operator(Workspace& workspace, Draft* draft, std::string_view symbol, const Value& a,
                     const Value& b);
Value negated(Workspace& workspace, Draft* draft, const Value& value);

}  // namespace graft
