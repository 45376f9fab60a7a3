#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "engine/rules/rule.h"

namespace graft {

struct RuleOptions {
  /// Built-in names, files or directories, in order.
  std::vector<std::string> packs{"default"};
  /// Packs, or rules as "pack/rule".
  std::vector<std::string> disable{};
  /// Parameters, as "name" or "pack/name", with their values in YAML.
  std::map<std::string, std::string> set{};
  /// Refuse packs whose content is not what the lock file pins.
  bool locked = false;
  std::filesystem::path lock_file{};
};

/// Loads and checks the packs with all they import. Fails with every error found.
RuleSet load_rules(const RuleOptions& options, const Vocabulary& vocabulary);
/// The same for a pack given as text.
RuleSet parse_rules(std::string_view yaml, const Vocabulary& vocabulary);

}  // namespace graft
