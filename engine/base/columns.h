#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace graft {

using TextRows = std::vector<std::vector<std::string>>;

/// A line for each row, with the cells made printable and lined up. `alignments` has an 'r' for each column
/// that is flush right, and an 'l' or nothing for the others.
std::string format_columns(const TextRows& rows, std::string_view indent = "",
                           std::string_view alignments = "");

/// At most `width` characters, with "..." in place of the middle: the ends of a name say the most.
std::string shortened(std::string_view text, size_t width);

}  // namespace graft
