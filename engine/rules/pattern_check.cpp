#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/connected_components.hpp>
#include <utility>

#include "engine/base/text.h"
#include "engine/notation/statement_builder.h"
#include "engine/rules/rule_scope.h"

namespace graft {
namespace {

void check_pattern_arity(const Op& op, const std::vector<InputPattern>& inputs) {
  if (!op.has_signature()) return;
  std::vector<int> written;
  for (const InputPattern& input : inputs) {
    if (input.kind != InputPattern::Kind::rest)
      written.push_back(input.kind == InputPattern::Kind::list ? 1 : single_input);
  }
  if (written.size() == inputs.size()) {
    group_inputs(op, written);
  } else if (written.size() > op.inputs.size() && std::ranges::none_of(op.inputs, &ArgDef::is_list)) {
    fail("{} takes {}, not {} or more", describe_inputs(op), counted(std::ssize(op.inputs), "input"),
         written.size());
  }
}

/// Whether the input written at this place stands for one of the op's lists of tensors.
bool has_list_at(const Op& op, const std::vector<Syntax>& written, size_t place) {
  const auto is_rest = [](const Syntax& input) {
    return input.kind == Syntax::Kind::spread || input.kind == Syntax::Kind::ellipsis;
  };
  if (std::ranges::none_of(written, is_rest)) return takes_list_at(op, place, written.size());
  const bool follows_rest = std::ranges::any_of(std::span(written).first(place), is_rest);
  const size_t argument = follows_rest ? op.inputs.size() - (written.size() - place) : place;
  return argument < op.inputs.size() && op.inputs[argument].is_list();
}

bool holds_only_numbers(const Syntax& syntax) {
  return syntax.kind == Syntax::Kind::list ? std::ranges::all_of(syntax.operands, holds_only_numbers)
                                           : syntax.number().has_value();
}

/// As SAME and NHWC do. Taken for a name, such a word would match any value.
bool looks_like_text(std::string_view name) {
  name = name.substr(0, name.find('#'));
  return name.size() > 2 && is_op_name(name) &&
         std::ranges::none_of(name, [](char letter) { return letter >= 'a' && letter <= 'z'; });
}

/// The nodes of a pattern, then its names, each linked to the nodes that read it.
using PatternLinks = boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS>;

void add_links(size_t reader, const std::vector<InputPattern>& inputs, size_t first_name,
               PatternLinks& links) {
  for (const InputPattern& input : inputs) {
    if (input.kind == InputPattern::Kind::node) add_edge(reader, input.node, links);
    if (input.kind == InputPattern::Kind::tensor && input.slot != no_slot)
      add_edge(reader, first_name + input.slot, links);
    add_links(reader, input.items, first_name, links);
  }
}

class PatternChecker {
 public:
  PatternChecker(const PatternText& text, Bindings& bindings, const PackScope& scope)
      : text_(text), bindings_(bindings), scope_(scope) {}

  Pattern run() {
    const size_t errors = scope_.problems.error_count();
    for (const Assignment& statement : text_) {
      if (!scope_.problems.attempt(statement.span, [&] { add(statement); })) bindings_.is_complete = false;
    }
    if (scope_.problems.error_count() == errors) check_connected();
    ++bindings_.alternatives;
    return std::move(pattern_);
  }

 private:
  using Kind = Syntax::Kind;
  using Role = BoundName::Role;

  /// The parameter's value, if the syntax names one. Inside a sub-pattern the name has a suffix.
  const Syntax* param(const Syntax& syntax) const {
    if (syntax.kind != Kind::name) return nullptr;
    const auto found = scope_.params.find(syntax.text.substr(0, syntax.text.find('#')));
    return found == scope_.params.end() ? nullptr : &found->second;
  }

  Slot bind(const Word& name, Role role) {
    if (scope_.params.contains(name.text))
      fail_at(name.span, fmt::format("'{}' is a parameter of the pack", name.text), "choose another name");
    if (is_op_name(name.text) && find_op(name.text) != nullptr) {
      fail_at(name.span, fmt::format("'{}' is an op, not a name", name.text),
              fmt::format("write {}(...)", name.text));
    }
    Slot slot = bindings_.find(name.text);
    if (slot == no_slot) slot = bindings_.add({name.text, role, name.span});
    BoundName& binding = bindings_.all[slot];
    const auto [earlier, is_first] = roles_.emplace(slot, role);
    if (earlier->second != role) {
      fail_at(name.span, fmt::format("'{}' already stands for something of another kind", name.text),
              "choose another name");
    }
    binding.alternatives += is_first ? 1 : 0;
    binding.is_used |= !is_first;
    binding.any_op |= role != Role::node;
    return slot;
  }

  void add(const Assignment& statement) {
    const Word& target = statement.target;
    if (statement.port) fail("a pattern names whole nodes; write the port where the node is read");
    if (nodes_.contains(target.text)) fail_at(target.span, fmt::format("'{}' is defined twice", target.text));
    const int index = node(statement.value);
    if (target.text.empty() || target.text == "_") return;
    if (roles_.contains(bindings_.find(target.text))) {
      fail_at(target.span, fmt::format("'{}' is used before this statement defines it", target.text),
              "a pattern goes from its inputs to its root");
    }
    NodePattern& added = pattern_.nodes[index];
    added.slot = bind(target, Role::node);
    nodes_[target.text] = index;
    BoundName& binding = bindings_.all[added.slot];
    binding.any_op |= added.ops.empty();
    binding.is_used |= &statement == &text_.back();
    for (const Op* op : added.ops) {
      if (std::ranges::count(binding.ops, op) == 0) binding.ops.push_back(op);
    }
  }

  std::vector<const Op*> ops_of(const Syntax& syntax) {
    const std::string_view arithmetic = op_of_arithmetic(syntax);
    if (arithmetic == "AddV2") return {&op_named("AddV2"), &op_named("Add")};
    if (!arithmetic.empty()) return {&op_named(arithmetic)};
    if (syntax.kind != Kind::call) {
      fail_at(syntax.span, "expected an op with its inputs here",
              "as in y = Relu(x); n = _(...) is any node, and tests go under 'where'");
    }
    std::vector<const Op*> ops;
    if (syntax.is_call("_")) return ops;
    for (const Word& name : syntax.words)
      scope_.problems.attempt(name.span, [&] { ops.push_back(&op_of(name)); });
    return ops;
  }

  const Op& op_of(const Word& name) const {
    std::vector<std::string> subpatterns;
    if (!is_op_name(name.text)) {
      for (const auto& [known, subpattern] : scope_.subpatterns) subpatterns.push_back(known);
    }
    if (std::ranges::count(subpatterns, name.text) > 0)
      fail("a sub-pattern cannot be joined to others by '|'");
    const std::string nearest = did_you_mean(name.text, subpatterns);
    if (!nearest.empty()) throw Error(fmt::format("unknown sub-pattern '{}'", name.text), nearest);
    return resolve_op(name, scope_.custom_ops);
  }

  int node(const Syntax& syntax) {
    NodePattern added{.ops = ops_of(syntax), .span = syntax.span};
    added.inputs = inputs(syntax.operands, added.ops);
    for (const Syntax& keyword : syntax.keywords) {
      if (keyword.text.empty())
        fail_at(keyword.span, "'**' is for replacements",
                "a pattern ignores the attributes that it does not name");
      added.attrs.push_back({keyword.text, attribute(keyword.operands[0])});
      for (const Op* op : added.ops) {
        scope_.problems.attempt(keyword.span,
                                [&] { check_attribute(*op, keyword.words[0], added.attrs.back().value); });
      }
    }
    for (const Op* op : added.ops)
      scope_.problems.attempt(syntax.span, [&] { check_pattern_arity(*op, added.inputs); });
    pattern_.nodes.push_back(std::move(added));
    return static_cast<int>(pattern_.nodes.size() - 1);
  }

  Term attribute(const Syntax& syntax) {
    if (const Syntax* value = param(syntax)) return literal_term(*value, syntax.span);
    if (syntax.kind == Kind::literal || syntax.kind == Kind::unknown)
      return literal_term(syntax, syntax.span);
    Term term{.kind = Term::Kind::name, .span = syntax.span};
    if (syntax.kind == Kind::list) {
      term.kind = Term::Kind::list;
      for (const Syntax& item : syntax.operands) term.operands.push_back(attribute(item));
      if (std::ranges::count(term.operands, Term::Kind::spread, &Term::kind) > 1)
        fail_at(syntax.span, "only one '...' fits in a list");
    } else if (syntax.kind == Kind::ellipsis || syntax.kind == Kind::spread) {
      term = {.kind = Term::Kind::spread,
              .operands = {syntax.operands.empty() ? term : attribute(syntax.operands[0])},
              .span = syntax.span};
    } else if (syntax.kind != Kind::name) {
      fail_at(syntax.span, "in a pattern, an attribute is a value, a name or a list of these",
              "bind a name, and test it under 'where'");
    } else if (const std::optional<DType> dtype = parse_dtype(syntax.text.substr(0, syntax.text.find('#')))) {
      return {.literal = *dtype, .span = syntax.span};
    } else if (looks_like_text(syntax.text)) {
      fail_at(syntax.span, "a text needs quotes", "a name to bind is written in lower case");
    } else if (syntax.text != "_") {
      term.slot = bind({syntax.text, syntax.span}, Role::attribute);
    }
    return term;
  }

  std::vector<InputPattern> inputs(const std::vector<Syntax>& written, std::span<const Op* const> ops) {
    std::vector<InputPattern> checked;
    for (const Syntax& syntax : written) {
      const bool lists_tensors =
          std::ranges::any_of(ops, [&](const Op* op) { return has_list_at(*op, written, checked.size()); });
      InputPattern next;
      if (!scope_.problems.attempt(syntax.span, [&] { next = input(syntax, lists_tensors); }))
        bindings_.is_complete = false;
      next.span = syntax.span;
      if (next.kind == InputPattern::Kind::rest &&
          std::ranges::count(checked, next.kind, &InputPattern::kind) > 0) {
        scope_.problems.error(syntax.span, "only one '...' fits in a list of inputs");
      }
      checked.push_back(std::move(next));
    }
    return checked;
  }

  InputPattern input(const Syntax& syntax, bool lists_tensors) {
    if (const Syntax* value = param(syntax)) return number(*value);
    switch (syntax.kind) {
      case Kind::literal: return number(syntax);
      case Kind::name:
      case Kind::port: return output(syntax);
      case Kind::constant: return free_name(syntax, InputPattern::Kind::tensor);
      case Kind::spread: return free_name(syntax.operands[0], InputPattern::Kind::rest);
      case Kind::ellipsis: return {.kind = InputPattern::Kind::rest};
      case Kind::list: return lists_tensors ? list(syntax) : number(syntax);
      case Kind::control:
        throw Error("control inputs do not affect a match", "test n.controls under 'where'");
      default: return {.kind = InputPattern::Kind::node, .node = node(syntax)};
    }
  }

  Syntax with_params(Syntax syntax) const {
    if (const Syntax* value = param(syntax)) return *value;
    for (Syntax& item : syntax.operands) item = with_params(std::move(item));
    return syntax;
  }

  InputPattern number(const Syntax& written) const {
    const Syntax syntax = with_params(written);
    if (!holds_only_numbers(syntax)) {
      throw Error("the op takes one tensor here, and only numbers match a constant",
                  "write 'const c', and test c.value under 'where'");
    }
    if (syntax.number()) return {.kind = InputPattern::Kind::number, .number = *syntax.number()};
    return {.kind = InputPattern::Kind::number,
            .values = WrittenConstant(syntax, 0).as(DType::float64).tensor()};
  }

  InputPattern list(const Syntax& syntax) {
    return {.kind = InputPattern::Kind::list, .items = inputs(syntax.operands, {})};
  }

  InputPattern free_name(const Syntax& syntax, InputPattern::Kind kind) {
    const bool is_constant = syntax.kind == Kind::constant;
    const Syntax& name = is_constant ? syntax.operands[0] : syntax;
    if (name.kind != Kind::name) fail("only a name can follow 'const' or come before '...'");
    if (name.text == "_") return {.kind = kind, .constant = is_constant};
    const Role role = kind == InputPattern::Kind::rest ? Role::tensors : Role::tensor;
    const Slot slot = bind({name.text, name.span}, role);
    bindings_.all[slot].is_constant |= is_constant;
    return {.kind = kind, .slot = slot, .constant = is_constant};
  }

  InputPattern output(const Syntax& syntax) {
    const Syntax& source = syntax.kind == Kind::port ? syntax.operands[0] : syntax;
    const auto named = source.kind == Kind::name ? nodes_.find(source.text) : nodes_.end();
    if (named == nodes_.end() && syntax.kind == Kind::name)
      return free_name(syntax, InputPattern::Kind::tensor);
    if (named == nodes_.end() && source.kind == Kind::name) {
      throw Error(fmt::format("'{}' is no node of the pattern, so it has no ports", source.text),
                  fmt::format("put {} = _(...) before this", source.text));
    }
    const int index = named != nodes_.end() ? named->second : node(source);
    const NodePattern& producer = pattern_.nodes[index];
    if (producer.slot != no_slot) bindings_.all[producer.slot].is_used = true;
    for (const Op* op : producer.ops) {
      if (op->has_signature() && syntax.port >= std::ssize(op->outputs) &&
          std::ranges::none_of(op->outputs, &ArgDef::is_list)) {
        fail("{} has {}", op->name, counted(std::ssize(op->outputs), "output"));
      }
    }
    return {.kind = InputPattern::Kind::node, .node = index, .port = syntax.port};
  }

  void check_connected() {
    const size_t count = pattern_.nodes.size();
    PatternLinks links(count);
    for (size_t i = 0; i < count; ++i) add_links(i, pattern_.nodes[i].inputs, count, links);
    std::vector<size_t> components(num_vertices(links));
    boost::connected_components(links, components.data());
    for (size_t i = count; i-- > 0;) {
      if (components[i] == components[count - 1]) continue;
      return scope_.problems.error(pattern_.nodes[i].span,
                                   "this shares no tensor with the root, which is the last statement");
    }
  }

  const PatternText& text_;
  Bindings& bindings_;
  const PackScope& scope_;
  Pattern pattern_;
  std::map<std::string, int> nodes_;
  /// The names that this alternative binds.
  std::map<Slot, Role> roles_;
};

}  // namespace

Pattern check_pattern(const PatternText& text, Bindings& bindings, const PackScope& scope) {
  return PatternChecker(text, bindings, scope).run();
}

}  // namespace graft
