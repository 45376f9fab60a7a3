#include <re2/re2.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/notation/node_typing.h"
#include "engine/notation/statement_builder.h"
#include "engine/rules/rule_scope.h"

namespace graft {
namespace {

const std::vector<std::string>& member_names() {
  static const std::vector<std::string> names = {
      "name",  "op",    "device", "attrs", "inputs", "controls", "consumers", "control_consumers",
      "dtype", "shape", "rank",   "size",  "value",  "port"};
  return names;
}

bool is_member_term(const Term& term, std::string_view name) {
  return term.kind == Term::Kind::member && term.text == name;
}

bool is_attribute_term(const Term& term) {
  return term.kind == Term::Kind::member && is_member_term(term.operands[0], "attrs");
}

std::optional<AttrValue> attr_of_term(const Term& term) {
  if (term.kind == Term::Kind::literal) return attr_of_literal(term.literal);
  if (term.kind != Term::Kind::list) return std::nullopt;
  AttrValue::List items;
  for (const Term& operand : term.operands) {
    std::optional<AttrValue> item = attr_of_term(operand);
    if (!item) return std::nullopt;
    items.push_back(std::move(*item));
  }
  return AttrValue(std::move(items));
}

std::vector<std::string> attribute_names(std::span<const Op* const> ops) {
  std::vector<std::string> names;
  for (const Op* op : ops) {
    for (const AttrDef& definition : op->attrs) names.push_back(definition.name);
  }
  return names;
}

void check_built_arity(const Op& op, std::span<const Term> inputs) {
  std::vector<int> written;
  for (const Term& input : inputs) {
    if (input.kind == Term::Kind::spread) return;
    const bool is_list = input.kind == Term::Kind::list && takes_list_at(op, written.size(), inputs.size());
    written.push_back(is_list ? 1 : single_input);
  }
  group_inputs(op, written);
}

void check_required_attrs(const Op& op, std::span<const Term> keywords) {
  const auto is_given = [&](std::string_view name) {
    return std::ranges::count(keywords, name, &Term::text) > 0;
  };
  if (is_given("") || (op.name == "Const" && is_given("value"))) return;
  for (const AttrDef& definition : op.attrs) {
    if (definition.default_value || follows_from_inputs(op, definition.name) || is_given(definition.name))
      continue;
    throw Error(fmt::format("{} needs the attribute '{}'", op.name, definition.name),
                "give it, or copy a matched node's with **n.attrs");
  }
}

/// What a statement does for each item, if it is a comprehension; else the statement itself.
const Term& innermost(const Term& term) {
  const Term* inner = &term;
  while (inner->kind == Term::Kind::comprehension || inner->kind == Term::Kind::spread)
    inner = &inner->operands[0];
  return *inner;
}

void check_regex(const Term& term) {
  const std::string* text = std::get_if<std::string>(&term.literal);
  if (text == nullptr) return;
  const RE2 regex(*text, RE2::Quiet);
  if (!regex.ok()) fail_at(term.span, "bad regular expression: " + regex.error(), "the syntax is RE2's");
}

/// Compared with a number, a list of nodes can only mean its length: `n.consumers == 1`.
void count_if_compared(Term& subject, const Term& comparand) {
  const bool lists_nodes = subject.kind == Term::Kind::member && !is_attribute_term(subject) &&
                           (subject.text.ends_with("consumers") || subject.text == "controls");
  if (!lists_nodes || !std::holds_alternative<int64_t>(comparand.literal)) return;
  Term length{.kind = Term::Kind::function, .text = "len", .span = subject.span};
  length.operands.push_back(std::move(subject));
  subject = std::move(length);
}

class TermChecker {
 public:
  TermChecker(Bindings& bindings, const PackScope& scope, bool in_replacement)
      : bindings_(bindings), scope_(scope), in_replacement_(in_replacement) {}

  /// Notes its errors and goes on, so that those of the other operands are found too.
  Term term(const Syntax& syntax, bool may_act = false) {
    Term checked{.span = syntax.span};
    scope_.problems.attempt(syntax.span, [&] {
      checked = syntax.kind == Kind::call ? call(syntax, may_act) : plain(syntax, may_act);
    });
    return checked;
  }

  void require_everywhere(const BoundName& binding, const SourceSpan& span) const {
    if (binding.role == BoundName::Role::local || binding.alternatives == bindings_.alternatives ||
        !bindings_.is_complete)
      return;
    scope_.problems.error(span,
                          fmt::format("'{}' is not bound by every alternative of the pattern", binding.name));
  }

 private:
  using Kind = Syntax::Kind;

  Term plain(const Syntax& syntax, bool may_act) {
    switch (syntax.kind) {
      case Kind::literal:
      case Kind::unknown: return literal_term(syntax, syntax.span);
      case Kind::name: return name(syntax, true);
      case Kind::member: return member(syntax);
      case Kind::list:
        return {.kind = Term::Kind::list, .operands = items(syntax.operands), .span = syntax.span};
      case Kind::index: return composite(Term::Kind::index, syntax);
      case Kind::slice: return composite(Term::Kind::slice, syntax);
      case Kind::port: return composite(Term::Kind::port, syntax);
      case Kind::unary: return composite(Term::Kind::unary, syntax);
      case Kind::choice: return composite(Term::Kind::choice, syntax);
      case Kind::binary: return binary(syntax);
      case Kind::comprehension: return comprehension(syntax, may_act);
      case Kind::same_op: return same_op(syntax);
      case Kind::constant: throw Error("'const' is for patterns", "write just the name");
      case Kind::control:
        throw Error("a rule cannot write a control input",
                    "those of a replaced node pass to its replacement");
      default: fail("this has no meaning in a {}", in_replacement_ ? "replacement" : "condition");
    }
  }

  Term composite(Term::Kind kind, const Syntax& syntax) {
    Term checked{.kind = kind, .port = syntax.port, .text = syntax.text, .span = syntax.span};
    for (const Syntax& operand : syntax.operands) checked.operands.push_back(term(operand));
    return checked;
  }

  Term item(const Syntax& syntax, bool may_act = false) {
    return syntax.kind == Kind::spread ? spread(syntax, may_act) : term(syntax, may_act);
  }

  Term spread(const Syntax& syntax, bool may_act) {
    return {.kind = Term::Kind::spread, .operands = {term(syntax.operands[0], may_act)}, .span = syntax.span};
  }

  std::vector<Term> items(std::span<const Syntax> written) {
    return mapped(written, [&](const Syntax& one) { return item(one); });
  }

  Term comprehension(const Syntax& syntax, bool may_act) {
    Term checked{.kind = Term::Kind::comprehension,
                 .operands = {{}, {}, term(syntax.operands[2])},
                 .span = syntax.span};
    const size_t outer = item_names_.size();
    checked.operands[1] = bind_items(syntax.operands[1], outer);
    if (syntax.operands.size() > 3) checked.operands.push_back(term(syntax.operands[3]));
    checked.operands[0] = item(syntax.operands[0], may_act);
    item_names_.resize(outer);
    return checked;
  }

  Term bind_items(const Syntax& names, size_t outer) {
    if (names.kind == Kind::list) {
      return {.kind = Term::Kind::list,
              .operands = mapped(names.operands, [&](const Syntax& part) { return bind_items(part, outer); }),
              .span = names.span};
    }
    if (names.text != "_" && std::ranges::count(std::span(item_names_).subspan(outer), names.text) > 0)
      scope_.problems.error(names.span, fmt::format("'{}' is given twice", names.text));
    item_names_.push_back(names.text);
    return {.kind = Term::Kind::item, .port = static_cast<int>(item_names_.size() - 1), .span = names.span};
  }

  Term name(const Syntax& syntax, bool as_whole) {
    for (size_t place = item_names_.size(); place-- > 0 && syntax.text != "_";) {
      if (item_names_[place] == syntax.text)
        return {.kind = Term::Kind::item, .port = static_cast<int>(place), .span = syntax.span};
    }
    if (const Slot slot = syntax.text == "_" ? no_slot : bindings_.find(syntax.text); slot != no_slot) {
      BoundName& binding = bindings_.all[slot];
      binding.is_used = true;
      binding.is_used_whole |= as_whole && in_replacement_;
      require_everywhere(binding, syntax.span);
      return {.kind = Term::Kind::name, .slot = slot, .span = syntax.span};
    }
    if (const auto param = scope_.params.find(syntax.text); param != scope_.params.end())
      return literal_term(param->second, syntax.span);
    if (const std::optional<DType> dtype = parse_dtype(syntax.text))
      return {.literal = *dtype, .span = syntax.span};
    if (bindings_.is_complete)
      scope_.problems.error(syntax.span, fmt::format("unbound name '{}'", syntax.text),
                            unbound_hint(syntax.text));
    return {.kind = Term::Kind::name, .span = syntax.span};
  }

  std::string unbound_hint(const std::string& name) const {
    std::vector<std::string> own = item_names_;
    for (const BoundName& binding : bindings_.all) {
      if (!is_private_name(binding.name) && binding.name != "_") own.push_back(binding.name);
    }
    std::vector<std::string> known = dtype_names();
    known.insert(known.end(), own.begin(), own.end());
    for (const auto& [param, value] : scope_.params) known.push_back(param);
    const std::string nearest = name.size() > 1 ? did_you_mean(name, known) : "";
    if (is_op_name(name) && nearest.empty()) return "a text needs quotes";
    return nearest.empty() && !own.empty() ? "the rule binds " + list_some(own) : nearest;
  }

  Term member(const Syntax& syntax) {
    const Syntax& owner = syntax.operands[0];
    Term checked{.kind = Term::Kind::member, .text = syntax.text, .span = syntax.span};
    checked.operands.push_back(owner.kind == Kind::name ? name(owner, syntax.text == "inputs") : term(owner));
    const SourceSpan& span = syntax.words[0].span;
    if (is_attribute_term(checked)) {
      const std::span<const Op* const> ops = ops_of(checked.operands[0].operands[0]);
      const std::vector<std::string> names = attribute_names(ops);
      if (ops.empty() || syntax.text.starts_with('_') || std::ranges::count(names, syntax.text) > 0)
        return checked;
      fail_at(span, fmt::format("{} has no attribute '{}'", ops[0]->name, syntax.text),
              did_you_mean(syntax.text, names));
    }
    if (std::ranges::count(member_names(), syntax.text) > 0) return checked;
    const std::string nearest = did_you_mean(syntax.text, member_names());
    fail_at(span, fmt::format("unknown member '{}'", syntax.text),
            nearest.empty() ? "the members are " + join(member_names(), ", ") : nearest);
  }

  /// Empty unless the term is a node all of whose possible ops have a signature.
  std::span<const Op* const> ops_of(const Term& term) const {
    if (term.kind != Term::Kind::name || term.slot == no_slot) return {};
    const BoundName& binding = bindings_.all[term.slot];
    return !binding.any_op && std::ranges::all_of(binding.ops, &Op::has_signature)
               ? std::span(binding.ops)
               : std::span<const Op* const>();
  }

  Term binary(const Syntax& syntax) {
    Term checked = composite(Term::Kind::binary, syntax);
    const bool is_equality = syntax.text == "==" || syntax.text == "!=";
    if (is_equality || syntax.text.starts_with('<') || syntax.text.starts_with('>')) {
      count_if_compared(checked.operands[0], checked.operands[1]);
      count_if_compared(checked.operands[1], checked.operands[0]);
    }
    if (is_equality) {
      check_comparand(checked.operands[0], checked.operands[1]);
      check_comparand(checked.operands[1], checked.operands[0]);
    } else if ((syntax.text == "in" || syntax.text == "not in") &&
               checked.operands[1].kind == Term::Kind::list) {
      for (Term& item : checked.operands[1].operands) check_comparand(checked.operands[0], item);
    }
    return checked;
  }

  /// A text that an op or a type can never equal is a slip that would silently switch the rule off, or on.
  void check_comparand(const Term& subject, Term& comparand) {
    const std::string* text = std::get_if<std::string>(&comparand.literal);
    if (text == nullptr || is_attribute_term(subject)) return;
    scope_.problems.attempt(comparand.span, [&] {
      if (is_member_term(subject, "op")) resolve_op({*text, comparand.span}, scope_.custom_ops);
      if (!is_member_term(subject, "dtype")) return;
      const std::optional<DType> dtype = parse_dtype(*text);
      if (!dtype) throw Error(fmt::format("unknown type '{}'", *text), did_you_mean(*text, dtype_names()));
      comparand.literal = *dtype;
    });
  }

  Term call(const Syntax& syntax, bool may_act) {
    const Word& callee = syntax.words[0];
    Term checked{.kind = Term::Kind::function,
                 .text = callee.text,
                 .operands = items(syntax.operands),
                 .span = syntax.span};
    for (const Syntax& keyword : syntax.keywords)
      checked.keywords.push_back(composite(Term::Kind::keyword, keyword));
    if (syntax.words.size() > 1) fail("'|' is for patterns");
    const auto signature = std::ranges::find(scope_.vocabulary, callee.text, &RuleFunctionSignature::name);
    const bool is_custom_op = std::ranges::count(scope_.custom_ops, callee.text) > 0;
    if (signature != scope_.vocabulary.end() && !(is_custom_op && signature->yields_to_ops)) {
      check_function(*signature, checked, may_act);
      if (callee.text == "set_attr") check_set_attribute(checked);
    } else if (is_op_name(callee.text) || is_custom_op) {
      checked.kind = Term::Kind::node;
      checked.op = &resolve_op(callee, scope_.custom_ops);
      check_node(*checked.op, syntax, checked.operands, checked);
    } else {
      std::string nearest =
          did_you_mean(callee.text, mapped(scope_.vocabulary, &RuleFunctionSignature::name));
      if (nearest.empty()) nearest = did_you_mean(callee.text, op_names());
      fail_at(callee.span, fmt::format("unknown function '{}'", callee.text), nearest);
    }
    return checked;
  }

  static void check_function(const RuleFunctionSignature& signature, const Term& call, bool may_act) {
    const auto count = std::ssize(call.operands);
    if (signature.is_action && !may_act) {
      throw Error(fmt::format("'{}' is an action and gives no value", signature.name),
                  "it stands alone, under 'replace'");
    }
    if (!call.keywords.empty())
      fail_at(call.keywords[0].span, fmt::format("'{}' takes its arguments by position", signature.name),
              signature.usage);
    for (const Term& operand : call.operands) {
      if (operand.kind == Term::Kind::spread)
        fail_at(operand.span, "'...' is for lists and for the inputs of ops", "pass the list itself");
    }
    if (count < signature.min_arguments || count > signature.max_arguments) {
      const bool too_few = count < signature.min_arguments;
      const char* bound = signature.min_arguments == signature.max_arguments ? ""
                          : too_few                                          ? "at least "
                                                                             : "at most ";
      throw Error(
          fmt::format("'{}' takes {}{}, not {}", signature.name, bound,
                      counted(too_few ? signature.min_arguments : signature.max_arguments, "argument"),
                      count),
          signature.usage);
    }
    if (signature.regex_argument >= 0 && signature.regex_argument < count)
      check_regex(call.operands[signature.regex_argument]);
  }

  void check_set_attribute(const Term& action) const {
    const std::span<const Op* const> ops = ops_of(action.operands[0]);
    const std::string* name = std::get_if<std::string>(&action.operands[1].literal);
    if (name != nullptr && ops.size() == 1)
      check_attribute(*ops[0], {*name, action.operands[1].span}, action.operands[2]);
  }

  Term same_op(const Syntax& syntax) {
    Term checked{.kind = Term::Kind::same_op, .operands = items(syntax.operands), .span = syntax.span};
    for (const Syntax& keyword : syntax.keywords)
      checked.keywords.push_back(composite(Term::Kind::keyword, keyword));
    const std::span<const Op* const> ops = ops_of(checked.operands[0]);
    for (const Op* op : ops) check_node(*op, syntax, std::span(checked.operands).subspan(1), checked);
    const bool is_any_op = ops.empty() && checked.operands[0].kind == Term::Kind::name;
    if (is_any_op && syntax.keyword("") == nullptr) {
      scope_.problems.warning(syntax.span, "the new node would lose the attributes of the matched one",
                              fmt::format("add **{}.attrs", syntax.operands[0].span.text()));
    }
    return checked;
  }

  void check_node(const Op& op, const Syntax& syntax, std::span<const Term> inputs, const Term& node) {
    bool has_right_names = true;
    for (size_t i = 0; i < node.keywords.size(); ++i) {
      const Syntax& keyword = syntax.keywords[i];
      if (keyword.text.empty() || keyword.text == "name" || keyword.text == "device") continue;
      has_right_names &= scope_.problems.attempt(
          keyword.span, [&] { check_attribute(op, keyword.words[0], node.keywords[i].operands[0]); });
    }
    if (has_right_names) scope_.problems.attempt(node.span, [&] { check_required_attrs(op, node.keywords); });
    scope_.problems.attempt(node.span, [&] { check_built_arity(op, inputs); });
  }

  Bindings& bindings_;
  const PackScope& scope_;
  bool in_replacement_;
  /// Those of the comprehensions around the term, the outermost first.
  std::vector<std::string> item_names_;
};

}  // namespace

Term literal_term(const Syntax& syntax, const SourceSpan& span) {
  Term term{.literal = syntax.kind == Syntax::Kind::unknown ? Literal(unknown_dim) : syntax.literal,
            .span = span};
  if (syntax.kind == Syntax::Kind::list) term.kind = Term::Kind::list;
  for (const Syntax& item : syntax.operands) term.operands.push_back(literal_term(item, span));
  return term;
}

void check_attribute(const Op& op, const Word& name, const Term& value) {
  if (!op.has_signature() || name.text.starts_with('_')) return;
  const AttrDef* definition = op.find_attr(name.text);
  if (definition == nullptr) {
    const std::vector<std::string> names = mapped(op.attrs, &AttrDef::name);
    std::string hint = did_you_mean(name.text, names);
    if (hint.empty() && !names.empty()) hint = "it has " + list_some(names);
    fail_at(name.span, fmt::format("{} has no attribute '{}'", op.name, name.text), hint);
  }
  const std::optional<AttrValue> written = attr_of_term(value);
  if (written && definition->kind != AttrValue::Kind::tensor)
    blaming(value.span, [&] { coerce_attr(op, name.text, *written); });
}

Term check_condition(const Syntax& syntax, Bindings& bindings, const PackScope& scope) {
  Term condition = TermChecker(bindings, scope, false).term(syntax);
  if (condition.kind == Term::Kind::node || condition.kind == Term::Kind::same_op)
    scope.problems.error(syntax.span, "a condition is true or false, not an op", "ops go under 'match'");
  return condition;
}

Term check_key(const Syntax& syntax, Bindings& bindings, const PackScope& scope) {
  return TermChecker(bindings, scope, false).term(syntax);
}

Statement check_statement(const Assignment& statement, Bindings& bindings, const PackScope& scope) {
  const Word& target = statement.target;
  const size_t errors = scope.problems.error_count();
  TermChecker checker(bindings, scope, true);
  Statement checked{.port = statement.port,
                    .value = checker.term(statement.value, target.text.empty()),
                    .span = statement.span};
  if (target.text.empty()) {
    const Term& action = innermost(checked.value);
    const auto signature = std::ranges::find(scope.vocabulary, action.text, &RuleFunctionSignature::name);
    const bool acts =
        action.kind == Term::Kind::function && signature != scope.vocabulary.end() && signature->is_action;
    if (!acts && scope.problems.error_count() == errors) {
      scope.problems.error(statement.span, "this value goes nowhere",
                           "assign it to a name of the pattern: y = ...");
    }
    return checked;
  }
  checked.target = bindings.find(target.text);
  if (checked.target == no_slot)
    checked.target = bindings.add({target.text, BoundName::Role::local, target.span});
  BoundName& binding = bindings.all[checked.target];
  checker.require_everywhere(binding, target.span);
  const bool is_local = binding.role == BoundName::Role::local;
  binding.is_used |= !is_local;
  if (binding.role == BoundName::Role::attribute || binding.role == BoundName::Role::tensors) {
    scope.problems.error(target.span, fmt::format("'{}' is no tensor, so it cannot be replaced", target.text),
                         "choose a new name");
  } else if (statement.port && binding.role != BoundName::Role::node && bindings.is_complete) {
    scope.problems.error(target.span,
                         fmt::format("'{}' is no node of the pattern, so it has no ports", target.text));
  }
  return checked;
}

}  // namespace graft
