#pragma once

#include <functional>

#include "src/command.h"

namespace graft::cli {

/// Whether the command has a --config, so that a file may give what the command line leaves out.
bool takes_config(const Command& command);

/// Sets the parameters that the file of --config names, but for those that the command line gave. Then
/// fails if a required one is still missing.
void apply_config(const Command& command, const std::function<bool(const Parameter&)>& is_given);

}  // namespace graft::cli
