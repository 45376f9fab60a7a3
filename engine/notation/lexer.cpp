#include "engine/notation/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace graft {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool starts_word(char letter) {
  return letter == '_' || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}
bool continues_word(char letter) { return starts_word(letter) || is_digit(letter); }

class Lexer {
 public:
  explicit Lexer(const Snippet& snippet) : snippet_(snippet), text_(snippet.text()) {}

  std::vector<Token> run() {
    while (at_ < text_.size()) next();
    if (!open_brackets_.empty()) {
      const size_t open = open_brackets_.back();
      fail_at(snippet_.span(open, open + 1), fmt::format("this '{}' is never closed", text_[open]));
    }
    const size_t end = tokens_.empty() ? 0 : tokens_.back().end;
    tokens_.push_back({Token::Kind::end, "", end - std::min<size_t>(end, 1), end});
    return std::move(tokens_);
  }

 private:
  char peek(size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }

  void skip_while(bool (*accepts)(char)) {
    while (accepts(peek())) ++at_;
  }

  void emit(Token::Kind kind) { emit(kind, std::string(text_.substr(start_, at_ - start_))); }
  void emit(Token::Kind kind, std::string text) { tokens_.push_back({kind, std::move(text), start_, at_}); }

  void next() {
    start_ = at_;
    const char letter = peek();
    if (letter == '#') {
      at_ = std::min(text_.find('\n', at_), text_.size());
    } else if (letter == ';' || (letter == '\n' && open_brackets_.empty())) {
      ++at_;
      emit(Token::Kind::separator);
    } else if (letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n') {
      ++at_;
    } else if (starts_word(letter)) {
      skip_while(continues_word);
      emit(Token::Kind::word);
    } else if (is_digit(letter) || (letter == '.' && is_digit(peek(1)))) {
      number();
    } else if (letter == '\'' || letter == '"' || letter == '`') {
      quoted(letter);
    } else {
      symbol();
    }
  }

  void number() {
    skip_while(is_digit);
    // The dots of `n:1.shape` and `n:1...` are not the number's.
    if (peek() == '.' && peek(1) != '.' && !starts_word(peek(1))) ++at_;
    skip_while(is_digit);
    const size_t sign = peek(1) == '-' || peek(1) == '+' ? 1 : 0;
    if ((peek() == 'e' || peek() == 'E') && is_digit(peek(1 + sign))) {
      at_ += 1 + sign;
      skip_while(is_digit);
    }
    if (continues_word(peek())) {
      skip_while(continues_word);
      fail_at(snippet_.span(start_, at_), "this is neither a number nor a name");
    }
    emit(Token::Kind::number);
  }

  void quoted(char quote) {
    std::string content;
    for (++at_; peek() != quote;) {
      if (at_ >= text_.size() || peek() == '\n') {
        const SourceSpan span = snippet_.span(start_, start_ + 1);
        const bool is_cut = span.line_text().find(" #") != std::string_view::npos;
        fail_at(span, "this quote is never closed",
                is_cut ? "YAML reads ' #' as a comment; write the line under 'key: |'" : "");
      }
      content += peek() == '\\' ? escape() : text_[at_++];
    }
    ++at_;
    emit(quote == '`' ? Token::Kind::quoted_name : Token::Kind::text, std::move(content));
  }

  /// As in Python, an unknown escape keeps its backslash, so that '\d+' is a regular expression.
  char escape() {
    constexpr std::string_view written = "\\'\"`ntr";
    constexpr std::string_view meant = "\\'\"`\n\t\r";
    if (const size_t known = written.find(peek(1)); known != std::string_view::npos) {
      at_ += 2;
      return meant[known];
    }
    if (peek(1) == 'x' && at_ + 4 <= text_.size()) {
      const char* digits = text_.data() + at_ + 2;
      unsigned byte = 0;
      if (std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
        at_ += 4;
        return static_cast<char>(byte);
      }
    }
    return text_[at_++];
  }

  void symbol() {
    constexpr std::array<std::string_view, 7> long_symbols = {"...", "**", "//", "==", "!=", "<=", ">="};
    const auto starts_here = [&](std::string_view symbol) { return text_.substr(at_).starts_with(symbol); };
    if (const auto* found = std::ranges::find_if(long_symbols, starts_here); found != long_symbols.end()) {
      at_ += found->size();
    } else if (std::string_view("()[],.:=+-*/%<>|^?$").find(peek()) == std::string_view::npos ||
               starts_here("||")) {
      refuse_character();
    } else {
      track_bracket(text_[at_++]);
    }
    emit(Token::Kind::symbol);
  }

  void track_bracket(char letter) {
    if (letter == '(' || letter == '[') open_brackets_.push_back(start_);
    if (letter != ')' && letter != ']') return;
    if (open_brackets_.empty() || (text_[open_brackets_.back()] == '(') != (letter == ')')) {
      fail_at(snippet_.span(start_, at_), fmt::format("this '{}' closes nothing", letter));
    }
    open_brackets_.pop_back();
  }

  [[noreturn]] void refuse_character() {
    const char letter = text_[at_++];
    while ((peek() & 0xC0) == 0x80) ++at_;
    const char* hint = letter == '!'   ? "write 'not'"
                       : letter == '&' ? "write 'and'"
                       : letter == '|' ? "write 'or'"
                                       : "";
    fail_at(snippet_.span(start_, at_),
            fmt::format("unexpected character '{}'", text_.substr(start_, at_ - start_)), hint);
  }

  const Snippet& snippet_;
  std::string_view text_;
  size_t start_ = 0;
  size_t at_ = 0;
  std::vector<size_t> open_brackets_;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> tokenize(const Snippet& snippet) { return Lexer(snippet).run(); }

bool is_reserved_word(std::string_view word) {
  constexpr std::array<std::string_view, 15> words = {"and",  "or",    "not",  "in",    "if",
                                                      "else", "const", "true", "false", "none",
                                                      "True", "False", "None", "inf",   "nan"};
  return std::ranges::find(words, word) != words.end();
}

bool is_plain_name(std::string_view text) {
  return !text.empty() && text != "_" && starts_word(text[0]) && std::ranges::all_of(text, continues_word) &&
         !is_reserved_word(text);
}

}  // namespace graft
