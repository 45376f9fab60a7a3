#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/base/snippet.h"
#include "engine/notation/literal_value.h"

// The notation as it was typed. Graphs, patterns, conditions and replacements share one grammar, and each
// refuses the forms that mean nothing to it.

namespace graft {

struct Word {
  std::string text;
  SourceSpan span{};
};

struct Syntax {
  /// Those that `Term::Kind` also has use their members in the same way.
  enum class Kind {
    /// For a number, `text` has its digits.
    literal,
    /// `text`.
    name,
    list,
    spread,
    member,
    index,
    slice,
    port,
    unary,
    binary,
    choice,
    /// `words[0]|words[1](operands, keywords)`.
    call,
    keyword,
    /// `const operands[0]`.
    constant,
    /// `^operands[0]`.
    control,
    /// `?`.
    unknown,
    /// `...` by itself.
    ellipsis,
    /// `$text`, an attribute of the enclosing function's call.
    placeholder,
    /// `[operands[0] for operands[1] in operands[2] if operands[3]]`; the last may be absent. A further `for`
    /// is a spread comprehension in the place of `operands[0]`.
    comprehension,
    /// `operands[0].op(the other operands, keywords)`.
    same_op,
  };

  Kind kind = Kind::literal;
  SourceSpan span{};
  std::string text{};
  Literal literal{};
  int port = 0;
  /// What a call calls; the name of a member or of a keyword.
  std::vector<Word> words{};
  std::vector<Syntax> operands{};
  std::vector<Syntax> keywords{};
  /// The longest way down from here, which the parser bounds so that all others may recurse.
  int height = 1;

  bool is_name(std::string_view name) const { return kind == Kind::name && text == name; }
  bool is_call(std::string_view callee) const {
    return kind == Kind::call && words.size() == 1 && words[0].text == callee;
  }
  /// The value of the keyword argument, or null.
  const Syntax* keyword(std::string_view name) const;
  /// Nothing unless this is a literal number.
  std::optional<double> number() const;
  /// Null unless this is a literal text.
  const std::string* string() const;
};

/// `target = value`, `target:port = value`, or just `value`.
struct Assignment {
  /// Its text is empty when there is none.
  Word target{};
  std::optional<int> port{};
  Syntax value{};
  SourceSpan span{};
};

/// Fails with the errors of all statements.
std::vector<Assignment> parse_statements(const Snippet& snippet);
Syntax parse_expression(const Snippet& snippet);

/// Ops start with a capital, after any underscores; functions and names do not.
bool is_op_name(std::string_view name);
/// The op that an operator of arithmetic or comparison stands for between tensors.
std::string_view op_of_symbol(std::string_view symbol);
/// The op of `-a` or of `+ - * /`, the only operators in graphs and patterns; empty for other syntax.
std::string_view op_of_arithmetic(const Syntax& syntax);

}  // namespace graft
