#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace graft {

/// Fails if `path`, where `flag` would put something of another kind, is one of the files that are read.
void refuse_overwriting(std::string_view flag, const std::filesystem::path& path,
                        std::span<const std::filesystem::path> inputs);

}  // namespace graft
