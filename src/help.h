#pragma once

#include <CLI/CLI.hpp>
#include <string>

namespace graft::cli {

/// What --help prints for the command that `path` leads to, such as "graft packs new". CLI11's own layout
/// changes with its version, and current ones break the examples' lines, which then cannot be pasted.
std::string help_text(const CLI::App* app, const std::string& path, CLI::AppFormatMode mode);

}  // namespace graft::cli
