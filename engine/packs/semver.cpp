#include "engine/packs/semver.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <compare>
#include <optional>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace graft {
namespace {

struct Version {
  std::array<uint32_t, 3> numbers{};
  /// How many numbers were written.
  size_t precision = 0;
  std::string prerelease{};
};

std::optional<uint32_t> version_number(std::string_view text) {
  uint32_t number = 0;
  const auto [stop, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  return problem == std::errc() && stop == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::optional<Version> parse_version(std::string_view text, bool allows_wildcards) {
  Version version;
  text = text.substr(0, text.find('+'));
  if (const size_t dash = text.find('-'); dash != std::string_view::npos)
    version.prerelease = text.substr(dash + 1);
  const std::vector<std::string> parts = split(text.substr(0, text.find('-')), '.');
  if (parts.empty() || parts.size() > version.numbers.size()) return std::nullopt;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (allows_wildcards && (parts[i] == "x" || parts[i] == "*")) continue;
    const std::optional<uint32_t> number = version_number(parts[i]);
    if (!number || version.precision != i) return std::nullopt;
    version.numbers[version.precision++] = *number;
  }
  return version;
}

/// As in Semantic Versioning: a release is after its prereleases, and numbers are before words.
std::strong_ordering compare_prereleases(const std::string& a, const std::string& b) {
  if (a.empty() || b.empty()) return a.empty() <=> b.empty();
  const auto key = [](const std::string& text) {
    std::vector<std::pair<uint32_t, std::string>> parts;
    for (const std::string& part : split(text, '.'))
      parts.emplace_back(version_number(part).value_or(UINT32_MAX), part);
    return parts;
  };
  return key(a) <=> key(b);
}

bool meets_bound(const Version& version, std::string_view relation, const Version& bound) {
  const auto leading = [&](size_t count) {
    return std::lexicographical_compare_three_way(version.numbers.begin(), version.numbers.begin() + count,
                                                  bound.numbers.begin(), bound.numbers.begin() + count);
  };
  std::strong_ordering order = leading(bound.precision);
  if (std::is_eq(order) && bound.precision == bound.numbers.size())
    order = compare_prereleases(version.prerelease, bound.prerelease);
  if (relation.empty() || relation == "=" || relation == "==") return std::is_eq(order);
  if (relation == "!=") return std::is_neq(order);
  if (relation == ">=") return std::is_gteq(order);
  if (relation == "<=") return std::is_lteq(order);
  if (relation == ">") return std::is_gt(order);
  if (relation == "<") return std::is_lt(order);
  if (relation != "^" && relation != "~") fail("a version range has no operator '{}'", relation);
  const size_t fixed = relation == "~" ? 2 : bound.numbers[0] > 0 ? 1 : bound.numbers[1] > 0 ? 2 : 3;
  return std::is_gteq(order) && std::is_eq(leading(std::min(fixed, bound.precision)));
}

struct Bound {
  std::string_view relation;
  Version version;
};

std::vector<Bound> parse_range(std::string_view range) {
  std::vector<Bound> bounds;
  std::string_view rest = trimmed(range);
  const auto take = [&](size_t count) {
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(taken.size());
    rest.remove_prefix(std::min(rest.find_first_not_of(", "), rest.size()));
    return taken;
  };
  do {
    const std::string_view relation = take(rest.find_first_not_of("<>=!^~"));
    const std::optional<Version> bound = parse_version(take(rest.find_first_of(", ")), true);
    if (!bound)
      throw Error(fmt::format("'{}' is no version range", range), "write one like ^1.2 or \">=1.2, <2\"");
    bounds.push_back({relation, *bound});
  } while (!rest.empty());
  return bounds;
}

bool names_prerelease_of(const Version& version, std::string_view range) {
  return std::ranges::any_of(parse_range(range), [&](const Bound& bound) {
    return !bound.version.prerelease.empty() && bound.version.numbers == version.numbers;
  });
}

std::string_view version_of_tag(std::string_view tag) {
  return tag.substr(tag.starts_with('v') || tag.starts_with('V') ? 1 : 0);
}

}  // namespace

void check_version(std::string_view version) {
  if (!parse_version(version, false))
    throw Error(fmt::format("'{}' is no version", version), "write one like 1.2.0");
}

bool is_newer(std::string_view version, std::string_view other) {
  check_version(version);
  check_version(other);
  Version bound = *parse_version(other, false);
  bound.precision = bound.numbers.size();
  return meets_bound(*parse_version(version, false), ">", bound);
}

bool is_in_range(std::string_view version, std::string_view range) {
  check_version(version);
  bool holds = true;
  for (const Bound& bound : parse_range(range))
    holds &= meets_bound(*parse_version(version, false), bound.relation, bound.version);
  return holds;
}

void check_version_range(std::string_view range) { is_in_range("0", range); }

bool is_version_tag(std::string_view tag) { return parse_version(version_of_tag(tag), false).has_value(); }

std::optional<std::string> highest_tag(std::span<const std::string> tags,
                                       std::span<const std::string> ranges) {
  std::optional<std::string> highest;
  for (const std::string& tag : tags) {
    const std::string_view text = version_of_tag(tag);
    const std::optional<Version> version = parse_version(text, false);
    const auto allows = [&](const std::string& range) { return is_in_range(text, range); };
    const auto invites = [&](const std::string& range) { return names_prerelease_of(*version, range); };
    if (!version || !std::ranges::all_of(ranges, allows)) continue;
    if (!version->prerelease.empty() && std::ranges::none_of(ranges, invites)) continue;
    if (highest && is_newer(version_of_tag(*highest), text)) continue;
    // Of v2 and v2.0.0, the first is apt to move.
    if (!highest || is_newer(text, version_of_tag(*highest)) || tag.size() > highest->size()) highest = tag;
  }
  return highest;
}

}  // namespace graft
