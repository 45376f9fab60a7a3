#pragma once

#include "engine/base/error.h"
#include "engine/packs/load_rules.h"
#include "src/command.h"
#include "src/terminal.h"

namespace graft::cli {

inline Parameter sarif_flag(std::filesystem::path& path) {
  return {"--sarif", &path, "Write what is at fault as SARIF, for code scanning", "FILE"};
}

/// The flags of every command that loads rules.
struct RuleFlags {
  std::vector<std::string> packs;
  std::vector<std::string> disable;
  std::vector<std::string> set;
  bool locked = false;
  std::filesystem::path lock_file;

  void add_to(Command& command) {
    command.parameters.push_back(
        {.names = "--rules",
         .target = &packs,
         .help = "A built-in name, a file, a directory or URL@REV, in place of 'default'; repeatable",
         .value_name = "PACK",
         .kind = ValueKind::pack});
    add_settings_to(command);
  }

  /// All but --rules, for a command that takes its packs as arguments.
  void add_settings_to(Command& command) {
    command.parameters.insert(
        command.parameters.end(),
        {{"--disable", &disable, "Leave out a pack, or a rule or check as pack/id; repeatable", "NAME"},
         {.names = "--set",
          .target = &set,
          .help = "Set a pack's parameter; repeatable",
          .value_name = "NAME=VALUE",
          .kind = ValueKind::setting}});
    add_lock_to(command);
  }

  void add_lock_to(Command& command) {
    command.parameters.insert(command.parameters.end(),
                              {{"--locked", &locked, "Refuse packs that are not as the lock file pins them"},
                               {"--lock-file", &lock_file,
                                "The lock file (default: NAME.lock beside the first pack's file)", "FILE"}});
  }

  /// For a command that reads the lock file, as opposed to writing it.
  RuleOptions options() const {
    if (!locked)
      warn_of_idle_flags({{"--lock-file", !lock_file.empty()}}, "without --locked", "add --locked");
    return options_as_given();
  }

  RuleOptions options_as_given() const {
    RuleOptions options{.disable = disable, .locked = locked, .lock_file = lock_file};
    if (!packs.empty()) options.packs = packs;
    for (const std::string& setting : set) {
      const size_t equals = setting.find('=');
      if (equals == std::string::npos) fail("--set takes NAME=VALUE, not '{}'", setting);
      options.set[setting.substr(0, equals)] = setting.substr(equals + 1);
    }
    return options;
  }
};

}  // namespace graft::cli
