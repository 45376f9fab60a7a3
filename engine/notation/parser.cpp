#include <algorithm>
#include <charconv>
#include <limits>

#include "engine/base/limits.h"
#include "engine/notation/lexer.h"
#include "engine/notation/syntax.h"

namespace graft {
namespace {

/// Python's, from loosest to tightest.
enum class Precedence { any, choice, either, both, negation, comparison, sum, product, sign, power };

Precedence tighter(Precedence level) { return static_cast<Precedence>(static_cast<int>(level) + 1); }

Precedence infix_precedence(const Token& token) {
  if (token.kind != Token::Kind::word && token.kind != Token::Kind::symbol) return Precedence::any;
  const std::string_view text = token.text;
  if (text == "if") return Precedence::choice;
  if (text == "or") return Precedence::either;
  if (text == "and") return Precedence::both;
  if (text == "+" || text == "-") return Precedence::sum;
  if (text == "*" || text == "/" || text == "//" || text == "%") return Precedence::product;
  if (text == "**") return Precedence::power;
  const bool compares = text == "==" || text == "!=" || text[0] == '<' || text[0] == '>';
  return compares || text == "in" || text == "not" ? Precedence::comparison : Precedence::any;
}

/// A whole number beyond int64 is read as a real.
Literal number_literal(std::string_view digits, const SourceSpan& span) {
  const char* begin = std::to_address(digits.begin());
  const char* end = std::to_address(digits.end());
  int64_t integer = 0;
  const auto whole = std::from_chars(begin, end, integer);
  if (whole.ec == std::errc() && whole.ptr == end) return integer;
  double real = 0;
  if (std::from_chars(begin, end, real).ec != std::errc()) fail_at(span, "this number is out of range");
  return real;
}

std::optional<Literal> word_literal(std::string_view word) {
  if (word == "true" || word == "True") return true;
  if (word == "false" || word == "False") return false;
  if (word == "none" || word == "None") return Literal();
  if (word == "inf") return std::numeric_limits<double>::infinity();
  if (word == "nan") return std::numeric_limits<double>::quiet_NaN();
  return std::nullopt;
}

class Parser {
 public:
  explicit Parser(const Snippet& snippet) : snippet_(snippet), tokens_(tokenize(snippet)) {}

  std::vector<Assignment> statements() {
    std::vector<Assignment> parsed;
    std::vector<Diagnostic> problems;
    for (skip_separators(); peek().kind != Token::Kind::end; skip_separators()) {
      try {
        parsed.push_back(statement());
      } catch (const Error& error) {
        problems.push_back(error.diagnostics()[0]);
        while (!at_statement_end()) ++at_;
      }
    }
    if (!problems.empty()) throw Error(std::move(problems));
    return parsed;
  }

  Syntax whole_expression() {
    std::erase_if(tokens_, [](const Token& token) {
      return token.kind == Token::Kind::separator && token.text != ";";
    });
    Syntax parsed = expression();
    if (peek().kind != Token::Kind::end) refuse("an operator", sees("=") ? "write '==' to compare" : "");
    return parsed;
  }

 private:
  using Kind = Syntax::Kind;

  const Token& peek(size_t ahead = 0) const { return tokens_[std::min(at_ + ahead, tokens_.size() - 1)]; }
  SourceSpan span_of(const Token& token) const { return snippet_.span(token.begin, token.end); }
  SourceSpan span_from(size_t first) const {
    return snippet_.span(tokens_[first].begin, tokens_[at_ - 1].end);
  }
  bool at_statement_end() const {
    return peek().kind == Token::Kind::separator || peek().kind == Token::Kind::end;
  }

  bool sees(std::string_view text, size_t ahead = 0) const {
    const Token& token = peek(ahead);
    return (token.kind == Token::Kind::symbol || token.kind == Token::Kind::word) && token.text == text;
  }
  bool sees_name() const {
    return peek().kind == Token::Kind::quoted_name ||
           (peek().kind == Token::Kind::word && !is_reserved_word(peek().text));
  }
  bool accept(std::string_view text) {
    const bool found = sees(text);
    if (found) ++at_;
    return found;
  }
  void expect(std::string_view text) {
    if (!accept(text)) refuse(fmt::format("'{}'", text));
  }
  void skip_separators() {
    while (peek().kind == Token::Kind::separator) ++at_;
  }

  [[noreturn]] void refuse(std::string_view wanted, std::string hint = {}) const {
    const std::string found = at_statement_end() ? "nothing more" : fmt::format("'{}'", peek().text);
    fail_at(span_of(peek()), fmt::format("expected {}, but found {}", wanted, found), std::move(hint));
  }

  Word word() {
    if (peek().kind != Token::Kind::word && peek().kind != Token::Kind::quoted_name) refuse("a name");
    const Token& token = tokens_[at_++];
    if (token.text.empty()) fail_at(span_of(token), "a name cannot be empty");
    return {token.text, span_of(token)};
  }

  void limit_nesting(int depth) const {
    if (depth <= limits::nesting) return;
    fail_at(span_of(peek()), fmt::format("this is nested more than {} deep", limits::nesting),
            "name a part of it");
  }

  /// Gives the node its span and height.
  Syntax finish(Syntax node, size_t first) const {
    node.span = span_from(first);
    for (const auto* children : {&node.operands, &node.keywords}) {
      for (const Syntax& child : *children) node.height = std::max(node.height, child.height + 1);
    }
    limit_nesting(node.height);
    return node;
  }

  static Syntax around(Kind kind, Syntax operand, std::string text = {}) {
    Syntax node{.kind = kind, .text = std::move(text)};
    node.operands.push_back(std::move(operand));
    return node;
  }

  Assignment statement() {
    const size_t first = at_;
    depth_ = 0;
    Assignment parsed;
    if (sees_name() && (sees("=", 1) || (sees(":", 1) && sees("=", 3)))) {
      parsed.target = word();
      if (accept(":")) parsed.port = port_number();
      expect("=");
    }
    parsed.value = expression();
    if (!at_statement_end()) {
      const bool joined = sees_name() && sees("=", 1);
      refuse("the end of the statement",
             joined ? "put ';' before it, or write the lines under 'key: |'" : "");
    }
    parsed.span = span_from(first);
    return parsed;
  }

  int port_number() {
    const Literal number =
        peek().kind == Token::Kind::number ? number_literal(peek().text, span_of(peek())) : Literal();
    const auto* port = std::get_if<int64_t>(&number);
    if (port == nullptr || *port >= limits::ports) refuse("the number of an output");
    ++at_;
    return static_cast<int>(*port);
  }

  /// Directly inside a subscript, a colon makes a slice rather than a port.
  Syntax expression(Precedence least = Precedence::choice, bool in_subscript = false) {
    limit_nesting(++depth_);
    const size_t first = at_;
    Syntax left = prefixed(in_subscript);
    for (Precedence level = infix_precedence(peek()); level >= least; level = infix_precedence(peek())) {
      left = finish(infix(std::move(left), level, in_subscript), first);
    }
    --depth_;
    return left;
  }

  Syntax infix(Syntax left, Precedence level, bool in_subscript) {
    Syntax node = around(level == Precedence::choice ? Kind::choice : Kind::binary, std::move(left),
                         tokens_[at_++].text);
    if (node.text == "not") {
      expect("in");
      node.text = "not in";
    }
    while (peek().kind == Token::Kind::separator && peek().text != ";") ++at_;
    node.operands.push_back(
        expression(level == Precedence::power ? Precedence::sign : tighter(level), in_subscript));
    if (level == Precedence::choice) {
      expect("else");
      node.operands.push_back(expression(level, in_subscript));
    }
    if (level == Precedence::comparison && infix_precedence(peek()) == level) {
      fail_at(span_of(peek()), "comparisons do not chain", "join them with 'and'");
    }
    return node;
  }

  Syntax prefixed(bool in_subscript) {
    const size_t first = at_;
    if (accept("not"))
      return finish(around(Kind::unary, expression(Precedence::negation, in_subscript), "not"), first);
    if (accept("-")) return finish(negated(expression(Precedence::sign, in_subscript)), first);
    if (accept("^")) return finish(around(Kind::control, name()), first);
    if (accept("const")) return finish(around(Kind::constant, name()), first);
    Syntax node = atom();
    while (sees(".") || sees("[") || (sees(":") && !in_subscript))
      node = finish(suffixed(std::move(node)), first);
    return node;
  }

  static Syntax negated(Syntax operand) {
    if (!operand.number() || operand.text.starts_with('-'))
      return around(Kind::unary, std::move(operand), "-");
    operand.text.insert(0, "-");
    operand.literal = number_literal(operand.text, operand.span);
    return operand;
  }

  Syntax suffixed(Syntax operand) {
    Syntax node = around(Kind::index, std::move(operand));
    if (accept(".")) {
      node.kind = Kind::member;
      node.text = node.words.emplace_back(word()).text;
      if (node.text == "op" && sees("(")) {
        node.kind = Kind::same_op;
        add_arguments(node);
      }
    } else if (accept(":")) {
      node.kind = Kind::port;
      node.port = port_number();
    } else {
      expect("[");
      node.operands.push_back(sees(":") ? Syntax{.span = span_of(peek())}
                                        : expression(Precedence::choice, true));
      if (accept(":")) {
        node.kind = Kind::slice;
        node.operands.push_back(sees("]") ? Syntax{.span = span_of(peek())}
                                          : expression(Precedence::choice, true));
      }
      expect("]");
    }
    return node;
  }

  Syntax name() {
    if (!sees_name()) refuse("a name");
    Word written = word();
    return {.kind = Kind::name, .span = std::move(written.span), .text = std::move(written.text)};
  }

  Syntax atom() {
    const size_t first = at_;
    const Token& token = peek();
    if (sees_name()) return sees("(", 1) || sees("|", 1) ? finish(call(), first) : name();
    if (accept("[")) return finish(list(), first);
    if (accept("?")) return finish({.kind = Kind::unknown}, first);
    if (accept("$")) return finish({.kind = Kind::placeholder, .text = word().text}, first);
    if (accept("(")) return parenthesized(first);
    std::optional<Literal> literal;
    if (token.kind == Token::Kind::word) literal = word_literal(token.text);
    if (token.kind == Token::Kind::number) literal = number_literal(token.text, span_of(token));
    if (token.kind == Token::Kind::text) literal = token.text;
    if (!literal) refuse("a value");
    ++at_;
    return finish({.text = token.text, .literal = std::move(*literal)}, first);
  }

  Syntax item() {
    const size_t first = at_;
    if (accept("...")) return finish({.kind = Kind::ellipsis}, first);
    Syntax value = expression();
    if (accept("...")) return finish(around(Kind::spread, std::move(value)), first);
    return value;
  }

  void item_end(std::string_view closer) {
    if (!accept(",") && !sees(closer)) refuse(fmt::format("',' or '{}'", closer));
  }

  Syntax list() {
    Syntax node{.kind = Kind::list};
    for (; !accept("]"); item_end("]")) {
      node.operands.push_back(item());
      if (node.operands.size() > 1 || !sees("for")) continue;
      node = comprehension(std::move(node.operands[0]));
      expect("]");
      break;
    }
    return node;
  }

  /// `for` is no reserved word: it counts only after an item, where no name can stand.
  Syntax comprehension(Syntax element) {
    limit_nesting(++depth_);
    expect("for");
    Syntax node{.kind = Kind::comprehension, .operands = {{}, item_names()}};
    expect("in");
    node.operands.push_back(expression(Precedence::either));
    if (accept("if")) node.operands.push_back(expression(Precedence::either));
    if (const size_t first = at_; sees("for"))
      element = finish(around(Kind::spread, finish(comprehension(std::move(element)), first)), first);
    node.operands[0] = std::move(element);
    --depth_;
    return node;
  }

  /// `a`, `a, b` or `i, (a, b)`.
  Syntax item_names() {
    limit_nesting(++depth_);
    const size_t first = at_;
    Syntax names{.kind = Kind::list};
    do {
      const bool is_nested = accept("(");
      names.operands.push_back(is_nested ? item_names() : name());
      if (is_nested) expect(")");
    } while (accept(","));
    --depth_;
    return names.operands.size() == 1 ? std::move(names.operands[0]) : finish(std::move(names), first);
  }

  /// Python's tuples are lists here.
  Syntax parenthesized(size_t first) {
    Syntax inner = expression();
    if (!accept(",")) {
      expect(")");
      return inner;
    }
    Syntax node = around(Kind::list, std::move(inner));
    for (; !accept(")"); item_end(")")) node.operands.push_back(item());
    return finish(std::move(node), first);
  }

  Syntax call() {
    Syntax node{.kind = Kind::call};
    do node.words.push_back(word());
    while (accept("|"));
    add_arguments(node);
    return node;
  }

  void add_arguments(Syntax& call) {
    for (expect("("); !accept(")"); item_end(")")) {
      const size_t first = at_;
      if (sees("**") || sees("=", 1)) {
        call.keywords.push_back(keyword(call));
        continue;
      }
      Syntax argument = item();
      call.operands.push_back(sees("for") ? finish(comprehension(std::move(argument)), first)
                                          : std::move(argument));
    }
  }

  Syntax keyword(const Syntax& call) {
    const size_t first = at_;
    Syntax node{.kind = Kind::keyword};
    if (!accept("**")) {
      node.text = node.words.emplace_back(word()).text;
      if (call.keyword(node.text) != nullptr)
        fail_at(node.words[0].span, fmt::format("'{}' is given twice", node.text));
      expect("=");
    }
    node.operands.push_back(expression());
    return finish(std::move(node), first);
  }

  const Snippet& snippet_;
  std::vector<Token> tokens_;
  size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

std::vector<Assignment> parse_statements(const Snippet& snippet) { return Parser(snippet).statements(); }

Syntax parse_expression(const Snippet& snippet) { return Parser(snippet).whole_expression(); }

}  // namespace graft
