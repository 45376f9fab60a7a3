#pragma once

#include <filesystem>

// Standard output and error have several names. Opening one of them anew, or renaming a draft over it, would
// destroy what `>> log` is meant to keep.

namespace graft {

/// Whether the path is "-", /dev/stdout, /dev/fd/1, or the regular file that standard output goes to.
bool is_standard_output(const std::filesystem::path& path);
/// Whether the path is /dev/stderr, /dev/fd/2, or the regular file that standard error goes to.
bool is_standard_error(const std::filesystem::path& path);

/// Fails if printing would change this input.
void check_not_standard_output(const std::filesystem::path& input);

}  // namespace graft
