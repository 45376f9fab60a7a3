#include "engine/base/columns.h"

#include <algorithm>

#include "engine/base/text.h"

namespace graft {
namespace {

/// Where the character with this index starts.
size_t character_offset(std::string_view utf8, size_t index) {
  for (size_t offset = 0; offset < utf8.size(); ++offset) {
    if ((utf8[offset] & 0xC0) != 0x80 && index-- == 0) return offset;
  }
  return utf8.size();
}

}  // namespace

std::string format_columns(const TextRows& rows, std::string_view indent, std::string_view alignments) {
  std::vector<size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], character_count(printable(row[i])));
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string cell = printable(row[i]);
      const size_t padding = widths[i] - character_count(cell);
      const size_t before = i < alignments.size() && alignments[i] == 'r' ? padding : 0;
      line.append(before, ' ').append(cell).append(padding - before + 2, ' ');
    }
    text.append(line, 0, line.find_last_not_of(' ') + 1).push_back('\n');
  }
  return text;
}

std::string shortened(std::string_view text, size_t width) {
  constexpr std::string_view gap = "...";
  const size_t length = character_count(text);
  if (length <= std::max(width, gap.size())) return std::string(text);
  const size_t kept = width - std::min(width, gap.size());
  return std::string(text.substr(0, character_offset(text, kept - kept / 2)))
      .append(gap)
      .append(text.substr(character_offset(text, length - kept / 2)));
}

}  // namespace graft
