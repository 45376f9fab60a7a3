#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "engine/rules/rule.h"

// This folder turns the names of packs into a `RuleSet`. pack_location.h finds a pack (built in:
// builtin_packs.h; in git: git_imports.h and git_cache.h), pack_file.h reads it, and import_graph.h follows
// its imports under version ranges (semver.h) and a lock (lock_file.h; without --locked, lock_departures.h).
// disable_and_set.h and overriding.h pick the rules, the checks and their parameters, pack_names.h gathers
// what they may mention, and pack.cpp has engine/rules check them. catalogue.h lists and lints packs.
//
// A run holds one pack of each name. A pack is data: it runs no program and reads only its imports. A lock
// gets exactly the text that it pinned or an error, in every later release too. C++ names no built-in rule.

namespace graft {

struct RuleOptions {
  /// Built-in names, files, directories or URL@REV, in order.
  std::vector<std::string> packs{"default"};
  /// Packs, or rules and checks as "pack/rule".
  std::vector<std::string> disable{};
  /// Parameters, as "name" or "pack/name", with their values in YAML.
  std::map<std::string, std::string> set{};
  /// Take the versions that the lock file pins, and refuse a pack that has changed since.
  bool locked = false;
  std::filesystem::path lock_file{};
};

/// Loads and checks the packs with all they import. Fails with every error found.
RuleSet load_rules(const RuleOptions& options, const Vocabulary& vocabulary);
/// The same for a pack given as text.
RuleSet parse_rules(std::string_view yaml, const Vocabulary& vocabulary);

}  // namespace graft
