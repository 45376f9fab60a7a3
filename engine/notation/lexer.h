#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/base/snippet.h"

namespace graft {

struct Token {
  enum class Kind {
    word,
    /// A node's name in backticks.
    quoted_name,
    number,
    text,
    symbol,
    /// A line break outside brackets, or a semicolon.
    separator,
    end,
  };

  Kind kind;
  /// Without quotes, and with escapes resolved.
  std::string text;
  size_t begin;
  size_t end;
};

/// The last token is always `end`.
std::vector<Token> tokenize(const Snippet& snippet);

/// Whether the word belongs to the notation, as `not` and `true` do.
bool is_reserved_word(std::string_view word);
/// Whether the text can be written as a name without backticks.
bool is_plain_name(std::string_view text);

}  // namespace graft
