#include "engine/base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>

#include "engine/base/vectors.h"

namespace graft {
namespace {

/// Insertions, deletions, substitutions and swaps of neighbours each cost one.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> two_back(b.size() + 1);
  std::vector<size_t> previous(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    std::swap(two_back, previous);
    std::swap(previous, row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) row[j] = std::min(row[j], two_back[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string list_some(std::span<const std::string> names, size_t most) {
  if (names.size() <= most) return join(names, ", ");
  return fmt::format("{} and {} more", join(names.first(most), ", "), names.size() - most);
}

std::string with_separators(int64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_separators(count), noun, count == 1 ? "" : "s");
}

std::string byte_count(int64_t bytes) {
  if (bytes < 1024) return counted(bytes, "byte");
  constexpr std::array units = {"KiB", "MiB", "GiB", "TiB"};
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
  return fmt::format("{:.1f} {}", amount, units[unit]);
}

size_t character_count(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::string printable(std::string_view text) {
  std::string safe;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const bool starts_c1_control = byte == 0xC2 && i + 1 < text.size() && (text[i + 1] & 0xE0) == 0x80;
    if (starts_c1_control) {
      safe += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[++i]));
    } else if (byte < 0x20 || byte == 0x7F) {
      safe += fmt::format("\\x{:02x}", byte);
    } else {
      safe += text[i];
    }
  }
  return safe;
}

std::string indented_lines(std::string_view text, std::string_view indent) {
  std::string indented;
  for (const std::string& line : split(text, '\n')) {
    if (!line.empty()) indented += fmt::format("{}{}\n", indent, printable(line));
  }
  return indented;
}

std::vector<std::string> nearest_names(std::string_view name, std::span<const std::string> candidates,
                                       size_t most) {
  const std::string wanted = lowercase(name);
  const std::string under_scope = "/" + wanted;
  const size_t reach = std::clamp<size_t>(wanted.size() / 3, 1, 6);
  std::vector<std::pair<size_t, std::string>> ranked;
  for (const std::string& candidate : candidates) {
    const std::string lower = lowercase(candidate);
    const size_t gap = std::max(lower.size(), wanted.size()) - std::min(lower.size(), wanted.size());
    const size_t distance = gap <= reach ? edit_distance(wanted, lower) : gap;
    if (lower.ends_with(under_scope)) {
      // People leave off scopes more often than they mistype.
      ranked.emplace_back(1, candidate);
    } else if (distance <= reach) {
      ranked.emplace_back(distance, candidate);
    } else if (wanted.size() >= 3 && lower.find(wanted) != std::string::npos) {
      ranked.emplace_back(reach + (lower.ends_with(wanted) ? 1 : 1 + gap), candidate);
    }
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(most, ranked.size()));
  return mapped(ranked, [](const auto& entry) { return entry.second; });
}

std::string did_you_mean(std::string_view name, std::span<const std::string> candidates, size_t most) {
  const std::vector<std::string> nearest = nearest_names(name, candidates, most);
  return nearest.empty() ? "" : fmt::format("did you mean '{}'?", join(nearest, "' or '"));
}

}  // namespace graft
