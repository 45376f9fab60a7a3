#include "engine/definitions/body.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/base/decimal.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/notation/node_typing.h"
#include "engine/notation/statement_builder.h"

namespace graft {
namespace {

using SyntaxKind = Syntax::Kind;

Syntax literal_syntax(Literal literal) { return {.literal = std::move(literal)}; }

Syntax list_syntax(std::vector<Syntax> items) {
  return {.kind = SyntaxKind::list, .operands = std::move(items)};
}

/// Nothing for a tensor, a function or a placeholder.
std::optional<Syntax> attr_syntax(const AttrValue& value) {
  using Kind = AttrValue::Kind;
  switch (value.kind()) {
    case Kind::text: return literal_syntax(value.text());
    case Kind::integer: return literal_syntax(value.integer());
    case Kind::real: return literal_syntax(as_written(value.real()));
    case Kind::boolean: return literal_syntax(value.boolean());
    case Kind::dtype: return literal_syntax(value.dtype());
    case Kind::shape:
      return value.shape().has_rank() ? attr_syntax(AttrValue::list_of(value.shape().dims())) : std::nullopt;
    case Kind::none:
    case Kind::list: break;
    default: return std::nullopt;
  }
  Syntax list = list_syntax({});
  for (const AttrValue& item : value.list()) {
    std::optional<Syntax> written = attr_syntax(item);
    if (!written) return std::nullopt;
    list.operands.push_back(std::move(*written));
  }
  return list;
}

/// So that errors point to where a name was read.
Syntax placed(Syntax syntax, const SourceSpan& span) {
  syntax.span = span;
  for (Syntax& item : syntax.operands) item = placed(std::move(item), span);
  return syntax;
}

bool holds_tensor(const Syntax& syntax) {
  return syntax.kind == SyntaxKind::list ? std::ranges::any_of(syntax.operands, holds_tensor)
                                         : syntax.kind != SyntaxKind::literal;
}

/// Arithmetic on bare numbers gives a bare number, so that `x * (1 - alpha)` suits any type of `x`.
std::optional<Literal> computed_number(const Syntax& syntax) {
  if (!std::ranges::all_of(syntax.operands,
                           [](const Syntax& operand) { return operand.number().has_value(); }))
    return std::nullopt;
  const double a = *syntax.operands.front().number();
  const double b = *syntax.operands.back().number();
  const std::map<std::string_view, double> results = {{"+", a + b},
                                                      {"-", syntax.kind == SyntaxKind::unary ? -a : a - b},
                                                      {"*", a * b},
                                                      {"/", a / b},
                                                      {"//", std::floor(a / b)},
                                                      {"%", a - b * std::floor(a / b)},
                                                      {"**", std::pow(a, b)}};
  const auto found = results.find(syntax.text);
  if (found == results.end()) return std::nullopt;
  const double result = found->second;
  const auto is_whole = [](const Syntax& operand) {
    return std::holds_alternative<int64_t>(operand.literal);
  };
  const bool stays_whole = std::ranges::all_of(syntax.operands, is_whole) && syntax.text != "/" &&
                           result == std::floor(result) && std::abs(result) < 0x1p53;
  return stays_whole ? Literal(static_cast<int64_t>(result)) : Literal(result);
}

/// Rewrites each statement into the notation of graphs, with attributes filled in, and has that built.
class BodyBuilder {
 public:
  BodyBuilder(const Definition& definition, const Node& node)
      : definition_(definition), node_(node), builder_(options_, {}) {
    for (const Definition* used : definition.uses) scope_.add(used->op);
  }

  DefinitionBody build() && {
    add_attrs();
    add_inputs();
    for (const Assignment& statement : definition_.statements) {
      if (statement.port)
        fail_at(statement.span, "a statement names a whole node", "write n = ..., and read n:1");
      &statement == &definition_.statements.back() ? add_outputs(statement) : add_statement(statement);
    }
    refuse_unread_names();
    body_.graph = std::move(builder_.graph());
    return std::move(body_);
  }

 private:
  struct Binding {
    Syntax value;
    /// Its place in `unread_`. An attribute has none, and is among the body's `unread_attrs` instead.
    std::optional<size_t> place;
  };

  void bind(const Word& name, Syntax value, Diagnostic if_unread) {
    names_[name.text] = {std::move(value), unread_.size()};
    if_unread.span = name.span;
    unread_.emplace_back(name.text.starts_with('_') ? std::nullopt : std::optional(std::move(if_unread)));
  }

  void refuse_unread_names() const {
    std::vector<Diagnostic> problems;
    for (const Word& attr : definition_.attrs) {
      if (!body_.unread_attrs.contains(attr.text)) continue;
      problems.push_back({fmt::format("the attribute '{}' is not used", attr.text), attr.span,
                          fmt::format("if it changes no value that the op gives, write _{}", attr.text)});
    }
    for (const std::optional<Diagnostic>& problem : unread_) {
      if (problem) problems.push_back(*problem);
    }
    if (!problems.empty()) throw Error(std::move(problems));
  }

  /// Gives the syntax that reads the tensor. A name may be assigned twice, which a graph's cannot.
  Syntax add_tensor(const std::string& wanted, Syntax value, Port* port = nullptr) {
    // Nameless nodes are called after their ops, so this keeps clear of those too.
    std::string name = lowercase(wanted);
    for (size_t n = taken_.size(); !taken_.insert(name).second; ++n)
      name = fmt::format("{}_{}", lowercase(wanted), n);
    const Port added = builder_.add({.target = {name}, .value = std::move(value)});
    if (port != nullptr) *port = added;
    return {.kind = SyntaxKind::name, .text = name};
  }

  void add_attrs() {
    for (const AttrDef& attr : node_.op->attrs) {
      if (std::ranges::count(definition_.attrs, "_" + attr.name, &Word::text) == 0)
        body_.unread_attrs.insert(attr.name);
      const AttrValue* value = node_.find_attr(attr.name);
      if (std::optional<Syntax> written = value != nullptr ? attr_syntax(*value) : std::nullopt)
        names_[attr.name] = {std::move(*written), {}};
    }
  }

  void add_inputs() {
    for (size_t argument = 0; argument < definition_.inputs.size(); ++argument) {
      const Word& name = definition_.inputs[argument];
      const ArgDef& input = node_.op->inputs[argument];
      std::vector<Syntax> tensors;
      for (int item = argument_length(node_, input); item > 0; --item) {
        const DType dtype = input_dtype(node_, static_cast<int>(body_.inputs.size()));
        if (dtype == DType::invalid)
          fail_at(name.span, fmt::format("the type of '{}' is not known", name.text));
        const Syntax keyword{
            .kind = SyntaxKind::keyword, .text = "dtype", .operands = {literal_syntax(dtype)}};
        Port port;
        tensors.push_back(add_tensor(
            name.text, {.kind = SyntaxKind::call, .words = {{"Placeholder"}}, .keywords = {keyword}}, &port));
        body_.inputs.push_back(port.node);
      }
      bind(name, input.is_list() ? list_syntax(std::move(tensors)) : tensors[0],
           {.message = fmt::format("the input '{}' is not used", name.text),
            .hint = fmt::format("if the op ignores it, write _{}", name.text)});
    }
  }

  void add_statement(const Assignment& statement) {
    const Word& name = statement.target;
    if (name.text.empty())
      fail_at(statement.span, "only the last statement may go without a name", "write name = ...");
    Syntax value = resolved(statement.value);
    if (value.kind != SyntaxKind::literal) value = add_tensor(name.text, std::move(value));
    bind(name, std::move(value),
         {.message = fmt::format("'{}' is not used", name.text),
          .hint = "the last statement gives the outputs; for several, end with a list: [a, b]"});
  }

  void add_outputs(const Assignment& statement) {
    const Syntax value = resolved(statement.value);
    const auto refuse_none = [&] {
      fail_at(statement.span, "this gives no output", "end with a tensor, or with a list of them: [a, b]");
    };
    const auto add = [&](const Syntax& output) {
      const Port added = builder_.add({.value = output});
      if (output_count(builder_.graph().node(added.node)) == 0) refuse_none();
      return added;
    };
    if (value.kind == SyntaxKind::list && value.operands.empty()) refuse_none();
    if (value.kind == SyntaxKind::list && holds_tensor(value)) {
      body_.outputs = mapped(value.operands, add);
      return;
    }
    const Port port = add(value);
    if (value.kind != SyntaxKind::call) return body_.outputs.push_back(port);
    const int count = *output_count(builder_.graph().node(port.node));
    for (int index = 0; index < count; ++index) body_.outputs.push_back({port.node, index});
  }

  Syntax resolved(const Syntax& syntax) {
    switch (syntax.kind) {
      case SyntaxKind::literal:
      case SyntaxKind::unknown: return syntax;
      case SyntaxKind::name: return value_of(syntax);
      case SyntaxKind::list:
      case SyntaxKind::port: return with_resolved_operands(syntax);
      case SyntaxKind::index: return item_of(with_resolved_operands(syntax));
      case SyntaxKind::call: return resolved_call(syntax);
      case SyntaxKind::unary:
      case SyntaxKind::binary: return resolved_operator(syntax);
      case SyntaxKind::member:
        fail_at(syntax.span, "a definition cannot ask about a tensor",
                "the inputs' type is T, and Shape(x), Rank(x) and Size(x) give tensors");
      case SyntaxKind::choice:
        fail_at(syntax.span, "a definition cannot hold 'if'", "write SelectV2(condition, a, b)");
      default:
        fail_at(syntax.span, "a definition cannot hold this",
                "expected an op, a name, a constant or arithmetic");
    }
  }

  Syntax value_of(const Syntax& name) {
    const auto found = names_.find(name.text);
    if (found != names_.end()) {
      if (found->second.place) {
        unread_[*found->second.place].reset();
      } else {
        body_.unread_attrs.erase(name.text);
      }
      return placed(found->second.value, name.span);
    }
    if (const std::optional<DType> dtype = parse_dtype(name.text))
      return placed(literal_syntax(*dtype), name.span);
    if (node_.op->find_attr(name.text) != nullptr) {
      fail_at(name.span, fmt::format("the attribute '{}' has no value that a definition can use", name.text),
              "it can use numbers, bools, texts, types, shapes and lists of them");
    }
    const std::string nearest = name.text.size() > 1 ? did_you_mean(name.text, keys_of(names_)) : "";
    fail_at(name.span, fmt::format("'{}' is not defined", name.text),
            nearest.empty() ? "make it a parameter, or assign it in an earlier statement; a text needs quotes"
                            : nearest);
  }

  Syntax with_resolved_operands(const Syntax& syntax) {
    Syntax result{syntax.kind, syntax.span, syntax.text, {}, syntax.port, syntax.words};
    for (const Syntax& operand : syntax.operands) {
      if (operand.kind != SyntaxKind::spread) {
        result.operands.push_back(resolved(operand));
        continue;
      }
      const Syntax items = resolved(operand.operands[0]);
      if (items.kind != SyntaxKind::list) fail_at(operand.span, "this is no list", "leave out the '...'");
      result.operands.insert(result.operands.end(), items.operands.begin(), items.operands.end());
    }
    return result;
  }

  static Syntax item_of(const Syntax& index) {
    const int64_t* place = std::get_if<int64_t>(&index.operands.back().literal);
    if (index.operands[0].kind != SyntaxKind::list || place == nullptr) {
      fail_at(index.span, "only a list can be indexed, and by a whole number",
              "write n:1 for an output of a node, and GatherV2 or StridedSlice for a part of a tensor");
    }
    const std::vector<Syntax>& items = index.operands[0].operands;
    if (*place < -std::ssize(items) || *place >= std::ssize(items))
      fail_at(index.span, fmt::format("the list has {}", counted(std::ssize(items), "item")),
              "indices start at 0");
    return items[*place < 0 ? *place + std::ssize(items) : *place];
  }

  Syntax resolved_call(const Syntax& syntax) {
    Syntax call = with_resolved_operands(syntax);
    for (Syntax keyword : syntax.keywords) {
      const Op* op = find_op(call.words[0].text);
      const bool is_attr = op != nullptr && op->find_attr(keyword.text) != nullptr;
      if (keyword.text.empty() || (!is_attr && (keyword.text == "name" || keyword.text == "device")))
        fail_at(keyword.span, "a definition cannot hold this",
                "give the op's attributes one by one, and no others");
      keyword.operands[0] = resolved(keyword.operands[0]);
      if (const Syntax& value = keyword.operands[0]; value.kind == SyntaxKind::name) {
        fail_at(value.span, fmt::format("the attribute '{}' cannot be a tensor", keyword.text),
                "a parameter with a default is an attribute");
      }
      call.keywords.push_back(std::move(keyword));
    }
    return call;
  }

  Syntax resolved_operator(const Syntax& syntax) {
    for (const char* word : {"not", "and", "or", "in", "not in"}) {
      if (syntax.text == word)
        fail_at(syntax.span, fmt::format("a definition cannot hold '{}'", word),
                "use LogicalAnd, LogicalOr or LogicalNot");
    }
    Syntax call = with_resolved_operands(syntax);
    if (std::optional<Literal> number = computed_number(call))
      return placed(literal_syntax(std::move(*number)), syntax.span);
    call.words = {
        {std::string(syntax.kind == SyntaxKind::unary ? "Neg" : op_of_symbol(syntax.text)), syntax.span}};
    call.kind = SyntaxKind::call;
    return call;
  }

  const Definition& definition_;
  const Node& node_;
  OpScope scope_;
  const GraphOptions options_{};
  StatementBuilder builder_;
  std::map<std::string, Binding> names_;
  std::unordered_set<std::string> taken_;
  /// For each input and statement that nothing has read yet, the error that this would be.
  std::vector<std::optional<Diagnostic>> unread_;
  DefinitionBody body_;
};

/// A definition that is silent on an attribute describes the op at that attribute's default, and no further.
void check_unread_attrs(const DefinitionBody& body, const Node& node) {
  for (const std::string& name : body.unread_attrs) {
    const AttrValue* value = node.find_attr(name);
    if (value == nullptr || follows_from_inputs(*node.op, name)) continue;
    const std::optional<AttrValue>& usual = node.op->find_attr(name)->default_value;
    if (!usual) fail("it does not read '{}', which has no default", name);
    if (*value != *usual)
      fail("it does not read '{}', which is {} and not {}", name, to_string(*value), to_string(*usual));
  }
}

}  // namespace

DefinitionBody build_body(const Definition& definition, const Node& node) {
  return BodyBuilder(definition, node).build();
}

void check_outputs(const DefinitionBody& body, const Node& node) {
  const std::string hint = "the last statement gives the outputs: a tensor, a node, or a list such as [a, b]";
  if (std::ssize(body.outputs) != *output_count(node)) {
    throw Error(fmt::format("{} has {}, but its definition gives {}", node.op->name,
                            counted(*output_count(node), "output"), body.outputs.size()),
                hint);
  }
  for (int port = 0; port < std::ssize(body.outputs); ++port) {
    const DType given = body.graph.dtype(body.outputs[port]);
    if (given == output_dtype(node, port)) continue;
    throw Error(fmt::format("output {} of {} is {}, but its definition gives {}", port, node.op->name,
                            to_string(output_dtype(node, port)), to_string(given)),
                hint);
  }
}

DefinitionBody body_of(const Definition& definition, const Node& node) {
  try {
    DefinitionBody body = build_body(definition, node);
    check_outputs(body, node);
    check_unread_attrs(body, node);
    return body;
  } catch (const Error& error) {
    unsupported("the definition of {} ({}) does not cover these types and attributes: {}", definition.op.name,
                definition.source, error.diagnostics().front().message);
  }
}

}  // namespace graft
