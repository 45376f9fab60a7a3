#pragma once

#include "engine/rewrite/driver.h"
#include "src/rule_flags.h"

namespace graft::cli {

/// The flags of a command that applies no rule, but reads packs for what they say of custom ops.
struct DefinitionFlags {
  RuleFlags rules;

  void add_to(Command& command) {
    command.parameters.push_back({.names = "--rules",
                                  .target = &rules.packs,
                                  .help = "A pack whose definitions give custom ops a meaning; repeatable",
                                  .value_name = "PACK",
                                  .kind = ValueKind::pack});
    Command with_settings;
    rules.add_settings_to(with_settings);
    for (Parameter& parameter : with_settings.parameters) {
      if (parameter.names.starts_with("--lock")) command.parameters.push_back(std::move(parameter));
    }
  }

  /// After the models, so that the definitions are held to the signatures that those state.
  RuleSet load() const {
    if (rules.packs.empty()) {
      warn_of_idle_flags({{"--locked", rules.locked}, {"--lock-file", !rules.lock_file.empty()}},
                         "without --rules", "name the pack");
      return {};
    }
    RuleSet set = load_rules(rules.options(), vocabulary());
    std::ranges::for_each(set.warnings, print_diagnostic);
    warn_of_idle_flags({{"--rules", set.definitions.empty()}}, "here, since the packs define no op",
                       "to apply their rules, use 'graft rewrite'");
    return set;
  }
};

}  // namespace graft::cli
