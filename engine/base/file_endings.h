#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "engine/base/error.h"

namespace graft {

/// ".pb" for "graph.PB".
std::string lowercase_ending(const std::filesystem::path& path);

/// For a command that picks a format by the ending, and has fallen back on `written`, such as "a directory":
/// a warning if the name promises a file of some other format. "model.v2" promises none.
std::optional<Diagnostic> misleading_ending(const std::filesystem::path& path, std::string_view written,
                                            std::string hint);

}  // namespace graft
