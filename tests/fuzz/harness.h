#pragma once

#include <filesystem>
#include <string_view>

namespace graft::fuzzing {

/// Each target defines this. It may throw Error; any other exception is a finding.
void exercise(std::string_view input);

/// In a directory that is this process's own, and is removed when it exits.
std::filesystem::path scratch_path(std::string_view name);

/// Stops the fuzzer with a finding.
[[noreturn]] void report(std::string_view finding);

}  // namespace graft::fuzzing
