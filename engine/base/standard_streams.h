#pragma once

#include <filesystem>

// Standard output and error have several names. Opening one of them anew, or renaming a draft over it, would
// destroy what `>> log` is meant to keep.

namespace graft {

/// Whether the path is "-", /dev/stdout, /dev/fd/1, or the regular file that standard output goes to.
bool is_standard_output(const std::filesystem::path& path);
/// Whether the path is /dev/stderr, /dev/fd/2, or the regular file that standard error goes to.
bool is_standard_error(const std::filesystem::path& path);

/// A file that is opened takes the number of a closed standard stream, and with it all that is printed. This
/// takes those numbers first, in such a way that using the streams still fails.
void reserve_closed_standard_streams();

/// Fails if printing would change this input.
void check_not_standard_output(const std::filesystem::path& input);

}  // namespace graft
