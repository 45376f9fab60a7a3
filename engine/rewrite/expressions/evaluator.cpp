#include "engine/rewrite/expressions/evaluator.h"

#include <algorithm>

#include "engine/base/snippet.h"
#include "engine/graph/name_references.h"
#include "engine/notation/node_typing.h"
#include "engine/rewrite/expressions/new_nodes.h"
#include "engine/rewrite/expressions/vocabulary.h"
#include "engine/rewrite/firing/draft.h"
#include "engine/rewrite/firing/refusal.h"

namespace graft {
namespace {

template <typename Visit>
void for_each_node(const Value& value, const Visit& visit) {
  if (const std::optional<Port> port = value.port()) visit(port->node);
  if (!value.is<Value::List>()) return;
  for (const Value& item : value.list()) for_each_node(item, visit);
}

/// A replacement cannot go on with half a list, whose items may have been actions.
Value undecided(const Draft* draft, const Term& term) {
  if (draft != nullptr) refuse(Refusal::Reason::unknown_value, "'{}' is not known", term.span.text());
  return {};
}

/// `**source.attrs`. An attribute that the new op lacks may be left behind only while it has its default.
void copy_attrs(const Node& source, Node& node) {
  for (const auto& [name, value] : source.attrs) {
    if (is_annotation(name) || node.attrs.find(name) != nullptr) continue;
    if (follows_from_inputs(*node.op, name)) continue;
    if (name.starts_with('_') || !node.op->has_signature() || node.op->find_attr(name) != nullptr) {
      node.attrs.set(name, coerce_attr(*node.op, name, value));
      continue;
    }
    const AttrDef* definition = source.op->find_attr(name);
    if (follows_from_inputs(*source.op, name) ||
        (definition != nullptr && definition->default_value == value))
      continue;
    fail("it has no attribute '{}' to take {} from '{}'", name, to_string(value), source.name);
  }
  // The two ops may differ in their defaults, as in is_training.
  for (const AttrDef& definition : source.op->attrs) {
    const AttrDef* own = node.op->find_attr(definition.name);
    if (own == nullptr || !definition.default_value || own->default_value == definition.default_value)
      continue;
    if (node.attrs.find(own->name) != nullptr || follows_from_inputs(*node.op, own->name)) continue;
    node.attrs.set(own->name, *definition.default_value);
  }
}

}  // namespace

Value literal_value(const Literal& literal) {
  return std::visit(
      []<typename T>(const T& value) -> Value {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return Value::None{};
        } else {
          return value;
        }
      },
      literal);
}

void set_attr_from(Workspace& workspace, Node& node, const std::string& name, const Value& value) {
  const AttrDef* definition = node.op->find_attr(name);
  const AttrValue::Kind kind = definition != nullptr ? definition->kind : AttrValue::Kind::none;
  if (kind != AttrValue::Kind::shape && value.has_unknown()) {
    refuse(Refusal::Reason::unknown_value, "attribute '{}' of the new {} is not known", name, node.op->name);
  }
  if (kind == AttrValue::Kind::tensor) {
    const AttrValue* dtype = node.attrs.find("dtype");
    const Tensor tensor = value.port()
                              ? constant_value(workspace, value)
                              : to_constant(value, dtype != nullptr ? dtype->dtype() : DType::invalid);
    if (!tensor.valid()) fail("attribute '{}' must be a constant", name);
    return node.attrs.set(name, tensor);
  }
  const Value plain = value.is_tensor() ? as_elements(workspace, value) : value;
  if (value.is_tensor() && plain.is_unknown()) fail("attribute '{}' must be a constant", name);
  node.attrs.set(name, coerce_attr(*node.op, name, to_attr(plain)));
}

Value Evaluator::evaluate(const Term& term) {
  try {
    return evaluate_unlocated(term);
  } catch (const Unsupported& limit) {
    refuse(Refusal::Reason::not_evaluated, "{}", limit.diagnostics().front().message);
  } catch (const Error& error) {
    throw Error(placed_at(term.span, error));
  }
}

Value Evaluator::evaluate_unlocated(const Term& term) {
  const auto operand = [&](size_t place) { return evaluate(term.operands[place]); };
  switch (term.kind) {
    case Term::Kind::literal: return literal_value(term.literal);
    case Term::Kind::name:
    case Term::Kind::item: {
      if (term.kind == Term::Kind::name && term.slot == no_slot) return {};
      const Value& value = term.kind == Term::Kind::name ? bindings_[term.slot] : items_[term.port];
      if (draft_ != nullptr && draft_->has_removed_nodes)
        for_each_node(value, [&](NodeId id) { draft_->check_present(id); });
      return value;
    }
    case Term::Kind::comprehension: return repeat(term);
    case Term::Kind::same_op: {
      const Value source = operand(0);
      if (member(source, "op").is_unknown()) return {};
      if (!source.port()) fail("a new node has one op, not a list of them");
      return construct(*workspace_.graph().node(source.port()->node).op, std::span(term.operands).subspan(1),
                       term.keywords);
    }
    case Term::Kind::list: return evaluate_all(term.operands);
    case Term::Kind::member: return member(operand(0), term.text);
    case Term::Kind::index: return item_of(workspace_, operand(0), operand(1));
    case Term::Kind::slice: return slice_of(workspace_, operand(0), operand(1), operand(2));
    case Term::Kind::port: return output_of(workspace_, operand(0), term.port);
    case Term::Kind::function: return call(term);
    case Term::Kind::node: return construct(*term.op, term.operands, term.keywords);
    case Term::Kind::unary: {
      if (term.text == "-") return negated(workspace_, draft_, operand(0));
      const std::optional<bool> inner = truth(term.operands[0]);
      return inner ? Value(!*inner) : Value();
    }
    case Term::Kind::binary: {
      if (term.text == "and" || term.text == "or") return connect(term);
      const Value left = operand(0);
      return apply_operator(workspace_, draft_, term.text, left, operand(1));
    }
    case Term::Kind::choice: {
      const std::optional<bool> chosen = truth(term.operands[1]);
      return chosen ? operand(*chosen ? 0 : 2) : Value();
    }
    case Term::Kind::spread:
    case Term::Kind::keyword: break;
  }
  fail("this has no value by itself");
}

Value Evaluator::member(const Value& owner, std::string_view name) {
  if (opened_ != nullptr && opens_node(name))
    for_each_node(owner, [&](NodeId id) { opened_->push_back(id); });
  return member_of(workspace_, owner, name);
}

std::optional<bool> Evaluator::truth(const Term& term) {
  const Value value = evaluate(term);
  return blaming(term.span, [&] { return truth_of(value); });
}

Value::List Evaluator::evaluate_all(std::span<const Term> terms) {
  Value::List values;
  values.reserve(terms.size());
  for (const Term& term : terms) {
    if (term.kind != Term::Kind::spread) {
      values.push_back(evaluate(term));
      continue;
    }
    const Value items = evaluate(term.operands[0]);
    if (items.is_unknown()) refuse(Refusal::Reason::unknown_value, "'{}' is not known", term.span.text());
    values.insert(values.end(), items.list().begin(), items.list().end());
  }
  return values;
}

Value Evaluator::connect(const Term& term) {
  const bool deciding = term.text == "or";
  const std::optional<bool> left = truth(term.operands[0]);
  if (left == deciding) return deciding;
  const std::optional<bool> right = truth(term.operands[1]);
  if (right == deciding) return deciding;
  return left && right ? Value(!deciding) : Value();
}

Value Evaluator::call(const Term& term) {
  const RuleFunction& function = rule_function(term.text);
  // Conditions run at every match, and most calls in them have one argument, which needs no list.
  const bool has_one = term.operands.size() == 1 && term.operands[0].kind != Term::Kind::spread;
  const Value only = has_one ? evaluate(term.operands[0]) : Value();
  const Value::List several = has_one ? Value::List() : evaluate_all(term.operands);
  const std::span<const Value> arguments = has_one ? std::span(&only, 1) : several;
  const RuleFunctionSignature& signature = function.signature;
  if (std::ssize(arguments) < signature.min_arguments || std::ssize(arguments) > signature.max_arguments) {
    fail("{} cannot take {} arguments", signature.usage, arguments.size());
  }
  if (!function.takes_unknown && std::ranges::any_of(arguments, &Value::is_unknown)) {
    if (!signature.is_action) return {};
    refuse(Refusal::Reason::unknown_value, "an argument of {}() is not known", term.text);
  }
  return function.call({workspace_, arguments, draft_});
}

Value Evaluator::repeat(const Term& comprehension) {
  const std::vector<Term>& parts = comprehension.operands;
  const Value source = as_elements(workspace_, evaluate(parts[2]));
  if (source.is_unknown() || source.is<Tensor>() || source.number()) return undecided(draft_, parts[2]);
  Value::List results;
  for (const Value& item : source.list()) {
    bind_items(parts[1], item);
    const std::optional<bool> is_taken = parts.size() > 3 ? truth(parts[3]) : true;
    if (is_taken == true)
      std::ranges::move(evaluate_all(std::span(parts).first(1)), std::back_inserter(results));
    if (!is_taken) return undecided(draft_, parts[3]);
  }
  return results;
}

void Evaluator::bind_items(const Term& names, const Value& value) {
  if (names.kind == Term::Kind::item) {
    items_.resize(names.port);
    return items_.push_back(value);
  }
  const Value::List* parts = value.get<Value::List>();
  if (!value.is_unknown() && (parts == nullptr || parts->size() != names.operands.size())) {
    refuse(Refusal::Reason::invalid_node, "{} does not fit '{}'", describe(value, workspace_.graph()),
           names.span.text());
  }
  for (size_t i = 0; i < names.operands.size(); ++i)
    bind_items(names.operands[i], parts != nullptr ? (*parts)[i] : value);
}

Value Evaluator::construct(const Op& op, std::span<const Term> inputs, const std::vector<Term>& written) {
  Node node{.name = "", .op = &op};
  std::vector<std::pair<const Term*, Value>> keywords;
  keywords.reserve(written.size());
  for (const Term& keyword : written) keywords.emplace_back(&keyword, evaluate(keyword.operands[0]));
  // A value needs its dtype first, and what is spelt out wins over what is copied.
  std::ranges::stable_sort(keywords, {}, [](const auto& entry) {
    return entry.first->text.empty() ? 2 : static_cast<int>(entry.first->text != "dtype");
  });
  try {
    for (const auto& [keyword, value] : keywords) {
      if ((keyword->text == "name" || keyword->text == "device") &&
          node.op->find_attr(keyword->text) == nullptr) {
        (keyword->text == "name" ? node.name : node.device) = value.text();
      } else if (!keyword->text.empty()) {
        set_attr_from(workspace_, node, keyword->text, value);
      } else if (const auto* attrs = value.get<Value::AttrsOf>()) {
        copy_attrs(*attrs->node, node);
      } else {
        fail("** takes a node's attrs, not {}", value.kind_name());
      }
    }
  } catch (const Error& error) {
    refuse(Refusal::Reason::invalid_node, "cannot make the {}: {}", op.name,
           error.diagnostics().front().message);
  }
  if (const Constant* constant = constant_of(node)) return constant->tensor();
  return build_node(workspace_, draft_, std::move(node), evaluate_all(inputs));
}

}  // namespace graft
