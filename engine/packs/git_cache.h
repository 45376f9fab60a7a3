#pragma once

#include <filesystem>
#include <string>

#include "engine/packs/pack_location.h"

namespace graft {

/// Each fails on a text that git could take for an option or a command.
void check_git_url(const std::string& url);
void check_git_revision(const std::string& revision);
bool is_full_commit(std::string_view revision);

/// Brings the YAML files of a revision into the cache, and fills in `checkout` and `commit`. A commit that
/// is given, or that the revision spells out, is fetched only if it is not there yet. A relative URL is a
/// path from `base`.
GitOrigin fetch_from_git(GitOrigin origin, const std::filesystem::path& base);

}  // namespace graft
