#include <algorithm>
#include <array>

#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/notation/node_typing.h"
#include "engine/rules/rule_scope.h"

namespace graft {
namespace {

/// What a term is at every match, as far as its text shows.
struct Form {
  enum class Kind {
    any,
    tensor,
    /// A new node that may have several outputs.
    outputs,
    /// Of `parts[0]`s.
    list,
    /// A list of exactly the `parts`.
    row,
  };

  Kind kind = Kind::any;
  std::vector<Form> parts{};
  /// An op on constants is computed at once, and several outputs are then a list.
  bool is_constant = false;
  /// A list with one item for each match of a group.
  bool is_gathered = false;
  /// A node that the rule makes.
  bool is_built = false;

  static Form list_of(Form item) {
    const bool is_constant = item.is_constant;
    return {Kind::list, {std::move(item)}, is_constant};
  }
  bool is_list() const { return kind == Kind::list || kind == Kind::row; }
  bool is_tensor() const { return kind == Kind::tensor || kind == Kind::outputs; }
  bool lists_tensors() const {
    return is_list() && std::ranges::any_of(
                            parts, [](const Form& part) { return part.is_tensor() || part.lists_tensors(); });
  }
  Form item() const { return kind == Kind::list ? parts[0] : Form(); }
};

/// What the two have in common.
Form either(const Form& a, const Form& b) {
  if (a.kind != b.kind || a.parts.size() != b.parts.size())
    return {.is_constant = a.is_constant && b.is_constant};
  Form common{a.kind, {}, a.is_constant && b.is_constant};
  for (size_t i = 0; i < a.parts.size(); ++i) common.parts.push_back(either(a.parts[i], b.parts[i]));
  return common;
}

class FormChecker {
 public:
  FormChecker(const Rule& rule, const Bindings& bindings, const PackScope& scope)
      : rule_(rule), bindings_(bindings), scope_(scope), names_(mapped(bindings.all, form_of_name)) {}

  void run() {
    for (const Term& condition : rule_.conditions) truth(condition);
    if (rule_.group) {
      for (const Term& part : rule_.group->key) form(part);
      for (Slot name = 0; name < std::ssize(names_); ++name) {
        if (!is_gathered(name)) continue;
        names_[name] = Form::list_of(names_[name]);
        names_[name].is_gathered = true;
      }
    }
    is_replacing_ = true;
    for (const Statement& statement : rule_.replacement) check_statement(statement);
  }

 private:
  using Kind = Term::Kind;
  using Role = BoundName::Role;

  static Form form_of_name(const BoundName& name) {
    const Form tensor{.kind = Form::Kind::tensor, .is_constant = name.is_constant};
    if (name.role == Role::tensors) return Form::list_of(tensor);
    return name.role == Role::tensor || name.role == Role::node ? tensor : Form{.is_constant = true};
  }

  bool is_gathered(Slot name) const {
    return rule_.group && bindings_.all[name].role != Role::local && !rule_.group->keeps_single(name);
  }

  void refuse_list(const Term& term, const Form& list, std::string_view wanted) {
    const std::string_view text = term.span.text();
    scope_.problems.error(
        term.span,
        fmt::format("'{}' is a list{}, but {}", text, list.is_gathered ? " in a group" : "", wanted),
        list.is_gathered
            ? fmt::format("take each item with [... for item in {}], or put the name in the group's 'by'",
                          text)
            : fmt::format("take each item with [... for item in {}]", text));
  }

  void check_statement(const Statement& statement) {
    const Form value = form(statement.value);
    if (statement.target == no_slot) return;
    const BoundName& target = bindings_.all[statement.target];
    if (is_gathered(statement.target)) {
      if (value.kind == Form::Kind::tensor || statement.value.kind == Kind::literal) {
        scope_.problems.error(
            statement.value.span,
            fmt::format("'{}' is a list in a group, but this is one value", target.name),
            fmt::format("give one for each match, as in [... for item in {}]", target.name));
      }
      return;
    }
    if (value.lists_tensors() && (target.role == Role::tensor || statement.port))
      refuse_list(statement.value, value, fmt::format("'{}' is one tensor", target.name));
    if (statement.port.value_or(0) == 0) names_[statement.target] = value;
  }

  void truth(const Term& term) {
    if (form(term).is_list())
      scope_.problems.error(term.span, "a list is neither true nor false", "use all(), any() or len()");
  }

  Form form(const Term& term) {
    switch (term.kind) {
      case Kind::literal: return {.is_constant = true};
      case Kind::name: return term.slot == no_slot ? Form() : names_[term.slot];
      case Kind::item: return items_[term.port];
      case Kind::list: return list(term.operands);
      case Kind::comprehension: return comprehension(term);
      case Kind::member: return member(term);
      case Kind::function: return function(term);
      case Kind::node: return node(term.op, term.operands, term.keywords);
      case Kind::same_op: return same_op(term);
      case Kind::unary:
        return term.text == "not" ? (truth(term.operands[0]), Form()) : form(term.operands[0]);
      case Kind::binary: return binary(term);
      case Kind::choice:
        return truth(term.operands[1]), either(form(term.operands[0]), form(term.operands[2]));
      default: return part(term);
    }
  }

  /// An index, a slice or a port.
  Form part(const Term& term) {
    const Form whole = mapped(term.operands, [&](const Term& operand) { return form(operand); })[0];
    if (term.kind == Kind::port && whole.is_gathered)
      refuse_list(term.operands[0], whole, "a port belongs to one node");
    if (term.kind != Kind::port && whole.is_built && !whole.is_constant && is_replacing_) {
      scope_.problems.error(
          term.span, "only a list or a constant has items, and this node is computed when the model runs",
          whole.kind == Form::Kind::outputs ? "for one of its outputs, write outputs(...)[i]"
                                            : "for one of its elements, use an op, as in GatherV2(t, 0, 0)");
    }
    if (term.kind == Kind::port && whole.is_tensor())
      return {.kind = Form::Kind::tensor, .is_constant = whole.is_constant};
    if (whole.kind != Form::Kind::list) return {.is_constant = true};
    return term.kind == Kind::slice ? Form::list_of(whole.item()) : whole.item();
  }

  /// The form of the term's items. The elements of a constant are no list to spread.
  Form items_of(const Term& term, bool takes_elements) {
    const Form whole = form(term);
    if (whole.kind == Form::Kind::outputs) {
      scope_.problems.error(term.span, "the outputs of a node are no list",
                            fmt::format("write outputs({})", term.span.text()));
    } else if (whole.kind == Form::Kind::tensor && !takes_elements) {
      scope_.problems.error(term.span, fmt::format("'{}' is one tensor, not a list", term.span.text()));
    }
    return whole.kind == Form::Kind::list ? whole.item() : Form{.is_constant = true};
  }

  Form element(const Term& term) {
    return term.kind == Kind::spread ? items_of(term.operands[0], false) : form(term);
  }

  Form list(std::span<const Term> items) {
    const std::vector<Form> forms = mapped(items, [&](const Term& item) { return element(item); });
    Form common = forms.empty() ? Form{.is_constant = true} : forms[0];
    for (const Form& next : forms) common = either(common, next);
    return Form::list_of(common);
  }

  Form comprehension(const Term& term) {
    bind(term.operands[1], items_of(term.operands[2], true));
    if (term.operands.size() > 3) truth(term.operands[3]);
    return Form::list_of(element(term.operands[0]));
  }

  void bind(const Term& names, const Form& value) {
    if (names.kind == Kind::item) {
      items_.resize(names.port);
      return items_.push_back(value);
    }
    const bool is_row = value.kind == Form::Kind::row && value.parts.size() == names.operands.size();
    if (value.is_tensor() || (value.kind == Form::Kind::row && !is_row)) {
      scope_.problems.error(names.span,
                            fmt::format("each item has {}, but here are {} names",
                                        counted(value.is_tensor() ? 1 : std::ssize(value.parts), "value"),
                                        names.operands.size()));
    }
    for (size_t i = 0; i < names.operands.size(); ++i)
      bind(names.operands[i], is_row ? value.parts[i] : value.item());
  }

  Form member(const Term& term) {
    const Form owner = form(term.operands[0]);
    const bool is_attribute = term.operands[0].kind == Kind::member && term.operands[0].text == "attrs";
    const bool lists_nodes =
        term.text == "inputs" || term.text == "controls" || term.text.ends_with("consumers");
    Form one = lists_nodes && !is_attribute ? Form::list_of({Form::Kind::tensor}) : Form{.is_constant = true};
    if (!owner.is_list()) return one;
    Form all = Form::list_of(std::move(one));
    all.is_gathered = owner.is_gathered;
    return all;
  }

  Form function(const Term& call) {
    if (call.text == "zip" || call.text == "enumerate") {
      Form row{Form::Kind::row,
               mapped(call.operands, [&](const Term& list) { return items_of(list, true); })};
      if (call.text == "enumerate") row.parts.insert(row.parts.begin(), {.is_constant = true});
      return Form::list_of(std::move(row));
    }
    // The rule may go on to treat it as the constant that it is.
    if (call.text == "is_const" && call.operands[0].kind == Kind::name && call.operands[0].slot != no_slot)
      names_[call.operands[0].slot].is_constant = true;
    const std::vector<Form> arguments =
        mapped(call.operands, [&](const Term& operand) { return form(operand); });
    const auto signature = std::ranges::find(scope_.vocabulary, call.text, &RuleFunctionSignature::name);
    if (signature != scope_.vocabulary.end() && signature->takes_tensor && arguments[0].lists_tensors())
      refuse_list(call.operands[0], arguments[0], fmt::format("{} takes one", signature->usage));
    if (signature != scope_.vocabulary.end()) check_plain_arguments(*signature, call, arguments);
    if (call.text == "outputs")
      return Form::list_of({.kind = Form::Kind::tensor, .is_constant = arguments[0].is_constant});
    return {.is_constant = true};
  }

  void check_plain_arguments(const RuleFunctionSignature& signature, const Term& call,
                             std::span<const Form> arguments) {
    constexpr std::array plain = {"text", "regex", "new", "name", "device", "number", "count"};
    const std::string_view usage = signature.usage;
    const std::vector<std::string> names =
        split(usage.substr(usage.find('(') + 1, usage.size() - usage.find('(') - 2), ',');
    for (size_t i = 0; i < std::min(names.size(), arguments.size()); ++i) {
      if (arguments[i].is_gathered && std::ranges::count(plain, trimmed(names[i])) > 0)
        refuse_list(call.operands[i], arguments[i], fmt::format("{} takes one value here", usage));
    }
  }

  Form binary(const Term& term) {
    if (term.text == "and" || term.text == "or")
      return truth(term.operands[0]), truth(term.operands[1]), Form();
    const Form left = form(term.operands[0]);
    const Form right = form(term.operands[1]);
    const bool is_equality = term.text == "==" || term.text == "!=";
    for (const size_t side : {0, 1}) {
      const Form& list = side == 0 ? left : right;
      const Term& other = term.operands[1 - side];
      if (!list.is_gathered || other.kind != Kind::literal || term.text.ends_with("in")) continue;
      // A number meets each item, and nothing else ever equals a list.
      if (std::holds_alternative<int64_t>(other.literal) || std::holds_alternative<double>(other.literal))
        return list;
      refuse_list(term.operands[side], list, fmt::format("'{}' takes one value here", term.text));
    }
    if (is_equality || term.text.ends_with("in")) return {.is_constant = true};
    if (left.is_list() && right.is_list() && term.text == "+") return either(left, right);
    const bool is_left_wrong =
        left.lists_tensors() ? right.is_tensor() || right.is_list() : left.is_list() && right.is_list();
    if (is_left_wrong || (right.lists_tensors() && left.is_tensor()))
      refuse_list(term.operands[is_left_wrong ? 0 : 1], is_left_wrong ? left : right,
                  fmt::format("'{}' takes one value here", term.text));
    const bool is_constant = left.is_constant && right.is_constant;
    if (left.is_tensor() || right.is_tensor())
      return {.kind = Form::Kind::tensor, .is_constant = is_constant};
    return {.is_constant = is_constant};
  }

  Form same_op(const Term& term) {
    const Form source = form(term.operands[0]);
    const Term& owner = term.operands[0];
    if (source.is_list()) {
      refuse_list(owner, source, "a new node has one op");
    } else if (owner.kind == Kind::member || owner.kind == Kind::literal) {
      scope_.problems.error(owner.span, fmt::format("'{}' is no node, so it has no op", owner.span.text()));
    }
    return node(nullptr, std::span(term.operands).subspan(1), term.keywords);
  }

  /// `op` is null where it depends on the match.
  Form node(const Op* op, std::span<const Term> inputs, std::span<const Term> keywords) {
    const bool is_known = op != nullptr && op->has_signature();
    const bool has_spread = std::ranges::count(inputs, Kind::spread, &Term::kind) > 0;
    bool is_constant = true;
    for (size_t place = 0; place < inputs.size(); ++place) {
      const Form input = element(inputs[place]);
      is_constant &= input.is_constant;
      if (!is_known || !input.lists_tensors()) continue;
      const bool has_list = std::ranges::any_of(op->inputs, &ArgDef::is_list);
      if (has_spread ? has_list : takes_list_at(*op, place, inputs.size())) continue;
      if (has_list && inputs.size() != op->inputs.size()) {
        scope_.problems.error(inputs[place].span, "a list among the other tensors of a list must be spread",
                              fmt::format("write {}...", inputs[place].span.text()));
      } else {
        refuse_list(inputs[place], input, fmt::format("{} takes one tensor here", op->name));
      }
    }
    for (const Term& keyword : keywords) check_keyword(op, keyword);
    if (!is_known) return {.is_constant = is_constant};
    const bool is_one = op->outputs.size() == 1 && !op->outputs[0].is_list();
    const Form::Kind several = is_constant ? Form::Kind::any : Form::Kind::outputs;
    return {.kind = is_one ? Form::Kind::tensor : several, .is_constant = is_constant, .is_built = true};
  }

  void check_keyword(const Op* op, const Term& keyword) {
    const Form value = form(keyword.operands[0]);
    const AttrDef* attr = op != nullptr ? op->find_attr(keyword.text) : nullptr;
    const bool takes_one =
        attr != nullptr
            ? !attr->is_list && attr->kind != AttrValue::Kind::shape && attr->kind != AttrValue::Kind::tensor
            : keyword.text.empty() || keyword.text == "name" || keyword.text == "device";
    if (!takes_one || !value.is_list()) return;
    const std::string_view text = keyword.operands[0].span.text();
    scope_.problems.error(keyword.operands[0].span,
                          fmt::format("'{}' is a list{}, but one value is wanted here", text,
                                      value.is_gathered ? " in a group" : ""),
                          value.is_gathered ? "take that of the first match with [0]; if the matches may "
                                              "differ in it, put it in the group's 'by' too"
                                            : "");
  }

  const Rule& rule_;
  const Bindings& bindings_;
  const PackScope& scope_;
  /// By slot, as the statements so far have left them.
  std::vector<Form> names_;
  std::vector<Form> items_;
  bool is_replacing_ = false;
};

}  // namespace

void check_forms(const Rule& rule, const Bindings& bindings, const PackScope& scope) {
  FormChecker(rule, bindings, scope).run();
}

}  // namespace graft
