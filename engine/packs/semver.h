#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace graft {

/// Fails unless the text is a version such as "1.2.0", "2" or "1.0.0-rc.1".
void check_version(std::string_view version);

/// Both must be versions.
bool is_newer(std::string_view version, std::string_view other);

/// A range is bounds joined by commas or spaces: "^1.2", "~1.2.3", ">=1.2, <2", "1.2.x", "1.2.0", "*".
/// Fails on a bad one.
bool is_in_range(std::string_view version, std::string_view range);
void check_version_range(std::string_view range);

/// Whether a git tag is a version, with or without a "v" before it.
bool is_version_tag(std::string_view tag);

/// The highest of the tags that is a version in all the ranges. A pre-release counts only if a range names a
/// pre-release of the same three numbers, so that nobody gets one unasked.
std::optional<std::string> highest_tag(std::span<const std::string> tags,
                                       std::span<const std::string> ranges);

}  // namespace graft
