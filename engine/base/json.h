#pragma once

#include <nlohmann/json.hpp>
#include <string>

// Slow to compile: include this from sources, not from headers that others include.

namespace graft {

/// Keeps its keys in the order they were written.
using Json = nlohmann::ordered_json;

/// On one line, without an ending. Bytes that are not UTF-8 become U+FFFD, and numbers that are not
/// finite become null.
std::string json_line(const Json& value);
/// The same indented, and ending in a newline.
std::string json_text(const Json& value);

/// Null for an empty text.
Json text_or_null(const std::string& text);

}  // namespace graft
