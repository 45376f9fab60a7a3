#include "engine/rules/subpatterns.h"

#include <algorithm>

#include "engine/base/limits.h"
#include "engine/base/text.h"

namespace graft {
namespace {

SubPattern read_heading(const Word& heading) {
  Syntax call;
  const bool parses = Problems().attempt({}, [&] { call = parse_expression(Snippet(heading.text, "")); });
  if (call.kind == Syntax::Kind::name) call = {.kind = Syntax::Kind::call, .words = {{call.text}}};
  const auto is_name = [](const Syntax& operand) { return operand.kind == Syntax::Kind::name; };
  if (!parses || call.kind != Syntax::Kind::call || call.words.size() > 1 || !call.keywords.empty() ||
      is_op_name(call.words[0].text) || call.is_call("_") || !std::ranges::all_of(call.operands, is_name)) {
    fail_at(heading.span, "a sub-pattern has a lower-case name and a list of parameters",
            "write activation(x): Relu|Relu6(x)");
  }
  SubPattern subpattern{{call.words[0].text, heading.span}};
  for (const Syntax& parameter : call.operands) {
    if (std::ranges::count(subpattern.parameters, parameter.text) > 0)
      fail_at(heading.span, fmt::format("'{}' is given twice", parameter.text));
    subpattern.parameters.push_back(parameter.text);
  }
  return subpattern;
}

void rename_in(Syntax& syntax, const std::string& from, const std::string& to) {
  if (syntax.is_name(from)) syntax.text = to;
  for (Syntax& operand : syntax.operands) rename_in(operand, from, to);
}

size_t size_of_syntax(const Syntax& syntax) {
  size_t size = 1;
  for (const Syntax& operand : syntax.operands) size += size_of_syntax(operand);
  return size;
}

/// Which alternative each call takes, stepped like an odometer whose later wheels depend on the earlier.
class Choices {
 public:
  size_t choose(size_t count) {
    if (next_ == wheels_.size()) wheels_.push_back({0, count});
    return wheels_[next_++].chosen;
  }

  bool advance() {
    next_ = 0;
    while (!wheels_.empty() && ++wheels_.back().chosen == wheels_.back().count) wheels_.pop_back();
    return !wheels_.empty();
  }

 private:
  struct Wheel {
    size_t chosen;
    size_t count;
  };
  std::vector<Wheel> wheels_;
  size_t next_ = 0;
};

class Expansion {
 public:
  Expansion(const SubPatterns& subpatterns, Choices& choices)
      : subpatterns_(subpatterns), choices_(choices) {}

  PatternText run(const PatternText& pattern) {
    for (const Assignment& statement : pattern) add(statement, Frame{});
    return std::move(statements_);
  }

 private:
  /// One call of a sub-pattern; the rule's own text has number 0.
  struct Frame {
    int number = 0;
    std::map<std::string, Syntax> arguments{};
  };

  static Syntax renamed(Syntax name, const Frame& frame) {
    if (const auto argument = frame.arguments.find(name.text); argument != frame.arguments.end())
      return argument->second;
    if (frame.number > 0 && name.text != "_") name.text += fmt::format("#{}", frame.number);
    return name;
  }

  void add(const Assignment& statement, const Frame& frame) {
    Assignment expanded{statement.target, statement.port, expand(statement.value, frame), statement.span};
    if (!statement.target.text.empty()) {
      const Syntax target = renamed(
          {.kind = Syntax::Kind::name, .span = statement.target.span, .text = statement.target.text}, frame);
      if (target.kind != Syntax::Kind::name)
        fail_at(target.span, "this must be a name, since the sub-pattern assigns to it");
      expanded.target = {target.text, target.span};
    }
    const bool names_last_node = expanded.value.kind == Syntax::Kind::name &&
                                 is_private_name(expanded.value.text) && !statements_.empty() &&
                                 statements_.back().target.text == expanded.value.text;
    if (!names_last_node) return statements_.push_back(std::move(expanded));
    if (expanded.target.text.empty()) return;
    for (Assignment& earlier : statements_)
      rename_in(earlier.value, expanded.value.text, expanded.target.text);
    statements_.back().target = expanded.target;
  }

  void count_parts(size_t count, const SourceSpan& span) {
    parts_ += count;
    if (parts_ > limits::pattern_parts)
      fail_at(span, fmt::format("the pattern has more than {} parts", limits::pattern_parts));
  }

  Syntax expand(const Syntax& syntax, const Frame& frame) {
    if (syntax.kind == Syntax::Kind::name) {
      Syntax argument = renamed(syntax, frame);
      count_parts(size_of_syntax(argument), syntax.span);
      return argument;
    }
    count_parts(1, syntax.span);
    if (++depth_ > limits::nesting)
      fail_at(syntax.span, fmt::format("this is nested more than {} deep", limits::nesting));
    const auto called =
        syntax.words.size() == 1 ? subpatterns_.find(syntax.words[0].text) : subpatterns_.end();
    Syntax expanded{syntax.kind, syntax.span, syntax.text, syntax.literal, syntax.port, syntax.words};
    for (const Syntax& operand : syntax.operands) expanded.operands.push_back(expand(operand, frame));
    for (const Syntax& keyword : syntax.keywords) expanded.keywords.push_back(expand(keyword, frame));
    if (syntax.kind == Syntax::Kind::call && called != subpatterns_.end())
      expanded = inline_call(called->second, std::move(expanded));
    --depth_;
    return expanded;
  }

  /// A node gets a statement of its own, so that each mention of it is the same node.
  Syntax hoisted(Syntax value) {
    if (value.kind == Syntax::Kind::port || value.kind == Syntax::Kind::list) {
      for (Syntax& operand : value.operands) operand = hoisted(std::move(operand));
    }
    if (value.kind != Syntax::Kind::call && value.kind != Syntax::Kind::binary &&
        value.kind != Syntax::Kind::unary)
      return value;
    Syntax name{.kind = Syntax::Kind::name, .span = value.span, .text = fmt::format("_#{}", ++last_number_)};
    statements_.push_back({{name.text, name.span}, std::nullopt, std::move(value), name.span});
    return name;
  }

  Syntax inline_call(const SubPattern& subpattern, Syntax call) {
    const std::string& name = subpattern.name.text;
    if (!subpattern.rival_packs.empty()) {
      fail_at(call.span,
              fmt::format("several imports define the sub-pattern '{}': {}", name,
                          list_some(subpattern.rival_packs)),
              "define it under this pack's own 'patterns'");
    }
    if (subpattern.alternatives.empty())
      fail_at(call.span, fmt::format("the sub-pattern '{}' has errors", name));
    if (std::ranges::count(calls_, name) > 0)
      fail_at(call.span, fmt::format("the sub-pattern '{}' uses itself", name));
    if (call.operands.size() != subpattern.parameters.size() || !call.keywords.empty()) {
      fail_at(call.span,
              fmt::format("{}({}) takes {}, by position", name, join(subpattern.parameters, ", "),
                          counted(std::ssize(subpattern.parameters), "argument")),
              subpattern.parameters.empty()
                  ? fmt::format("declare its parameters under 'patterns', as in {}(x): ...", name)
                  : "");
    }
    Frame frame{++last_number_};
    for (size_t i = 0; i < call.operands.size(); ++i)
      frame.arguments[subpattern.parameters[i]] = hoisted(std::move(call.operands[i]));
    calls_.push_back(name);
    const PatternText& body = subpattern.alternatives[choices_.choose(subpattern.alternatives.size())];
    const Assignment& root = body.back();
    for (const Assignment& statement : body) {
      if (&statement != &root || !root.target.text.empty()) add(statement, frame);
    }
    Syntax result =
        root.target.text.empty()
            ? hoisted(expand(root.value, frame))
            : renamed({.kind = Syntax::Kind::name, .span = call.span, .text = root.target.text}, frame);
    calls_.pop_back();
    return result;
  }

  const SubPatterns& subpatterns_;
  Choices& choices_;
  PatternText statements_;
  std::vector<std::string> calls_;
  size_t parts_ = 0;
  int depth_ = 0;
  int last_number_ = 0;
};

}  // namespace

std::vector<PatternText> parse_alternatives(const Yaml& written) {
  Problems problems;
  std::vector<PatternText> alternatives;
  if (written.as_items().empty()) fail_at(written.span, "the pattern is empty");
  for (const Yaml& item : written.as_items()) {
    problems.attempt(item.span, [&] {
      if (alternatives.emplace_back(parse_statements(item.as_snippet())).empty())
        fail("the pattern is empty");
    });
  }
  problems.warnings_or_fail();
  return alternatives;
}

void read_subpatterns(const Yaml& definitions, SubPatterns& into, Problems& problems) {
  for (size_t i = 0; i < definitions.as_map().keys.size(); ++i) {
    problems.attempt(definitions.keys[i].span, [&] {
      const SubPattern heading = read_heading(definitions.keys[i]);
      const auto [added, is_new] = into.emplace(heading.name.text, heading);
      if (!is_new) fail("the sub-pattern '{}' is defined twice", heading.name.text);
      added->second.alternatives = parse_alternatives(definitions.items[i]);
    });
  }
}

std::vector<PatternText> expand_subpatterns(const PatternText& pattern, const SubPatterns& subpatterns) {
  std::vector<PatternText> expanded;
  Choices choices;
  do {
    if (expanded.size() == limits::pattern_alternatives) {
      fail_at(pattern.back().span,
              fmt::format("the pattern stands for more than {} alternatives", limits::pattern_alternatives));
    }
    expanded.push_back(Expansion(subpatterns, choices).run(pattern));
  } while (choices.advance());
  return expanded;
}

}  // namespace graft
