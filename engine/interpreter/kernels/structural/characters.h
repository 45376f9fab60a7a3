#pragma once

#include <string_view>

namespace graft::structural {

/// What TensorFlow takes for white space.
constexpr std::string_view spaces = " \t\n\v\f\r";

inline std::string_view without_leading_spaces(std::string_view text) {
  const size_t first = text.find_first_not_of(spaces);
  return first == std::string_view::npos ? std::string_view() : text.substr(first);
}

inline std::string_view without_outer_spaces(std::string_view text) {
  text = without_leading_spaces(text);
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

/// Whether a byte of UTF-8 is not the first of its character.
inline bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

}  // namespace graft::structural
