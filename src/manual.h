#pragma once

#include <string>
#include <vector>

#include "src/command.h"

// What the manual page, the command reference, the shell completions and the Python package share.

namespace graft::cli {

/// A command with the words that lead to it.
struct CommandPage {
  /// "packs new".
  std::string path;
  Command command;
};

/// Each command, followed by its subcommands.
std::vector<CommandPage> command_pages();

inline bool is_positional(const Parameter& parameter) { return !parameter.names.starts_with('-'); }
inline bool is_switch(const Parameter& parameter) { return std::holds_alternative<bool*>(parameter.target); }
inline bool is_repeatable(const Parameter& parameter) {
  return std::holds_alternative<std::vector<std::string>*>(parameter.target);
}

}  // namespace graft::cli
