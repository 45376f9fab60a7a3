#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "engine/packs/pack_location.h"

namespace graft {

/// Each fails on a text that git could take for an option or a command.
void check_git_url(const std::string& url);
void check_git_revision(const std::string& revision);
/// Of a SHA-1 or a SHA-256 repository.
bool is_full_commit(std::string_view revision);

/// As git tells them apart: a URL has a colon before any slash.
bool is_git_path(const std::string& url);
/// The URL itself; or for a path, which may be relative to `base`, the absolute one.
std::string git_address(const std::string& url, const std::filesystem::path& base);
/// For comparing: the same for all spellings of one repository's address.
std::string git_repository(const std::string& url, const std::filesystem::path& base);
/// Asks the repository.
std::vector<std::string> git_tags(const std::string& url, const std::filesystem::path& base);

/// Brings the YAML files of a revision into the cache, and fills in `checkout` and `commit`. A commit that
/// is given, or that the revision spells out, is fetched only if it is not there yet. A relative URL is a
/// path from `base`.
GitOrigin fetch_from_git(GitOrigin origin, const std::filesystem::path& base);

/// The cache's folder, if the file is one that was fetched into it.
std::optional<std::filesystem::path> git_cache_holding(const std::filesystem::path& file);

}  // namespace graft
