#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace graft {

std::string join(std::span<const std::string> parts, std::string_view separator);
std::vector<std::string> split(std::string_view text, char separator);
std::string_view trimmed(std::string_view text);
std::string lowercase(std::string_view text);

/// "a, b, c and 4 more".
std::string list_some(std::span<const std::string> names, size_t most = 8);
/// "1,234".
std::string with_separators(int64_t number);
/// "1 node", "1,200 nodes".
std::string counted(int64_t count, std::string_view noun);
/// "97.8 MiB".
std::string byte_count(int64_t bytes);

size_t character_count(std::string_view utf8);
/// With control characters escaped, so that a name from a model cannot steer a terminal.
std::string printable(std::string_view text);
/// Each line that is not empty, made printable and put after `indent`.
std::string indented_lines(std::string_view text, std::string_view indent = "  ");

/// The candidates that a mistyped name most likely meant, best first.
std::vector<std::string> nearest_names(std::string_view name, std::span<const std::string> candidates,
                                       size_t most = 3);
/// "did you mean 'Identity'?", or empty when nothing is near.
std::string did_you_mean(std::string_view name, std::span<const std::string> candidates, size_t most = 1);

}  // namespace graft
