#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/packs/pack.h"

// Packs, and what is wrong with them, for people and for programs.

namespace graft {

/// Each pack with its parameters, and a line for each rule and check.
std::string packs_text(std::span<const TestedPack> packs);
std::string packs_json(std::span<const TestedPack> packs);
/// A page with every rule in full.
std::string packs_markdown(std::span<const TestedPack> packs);
std::string lock_json(const LockFile& lock);

struct LintReport {
  std::vector<Diagnostic> diagnostics;
  int64_t packs = 0;
  int64_t rules = 0;
  int64_t checks = 0;
  /// For each diagnostic, the first of the named packs that gave it.
  std::vector<std::string> named_packs{};
  /// Those that were read for the packs that loaded.
  std::vector<std::filesystem::path> files{};

  int64_t error_count() const;
  /// "2 packs, 9 rules: no problems".
  std::string summary() const;
  std::string json() const;
};

/// Checks each of `options.packs` by itself, with its tests and its imports.
LintReport lint_packs(const RuleOptions& options, const Vocabulary& vocabulary);

/// Writes a small pack that passes its tests, and gives the file's path. A `destination` that does not end
/// in .yaml is a directory. Nothing is overwritten.
std::filesystem::path write_starter_pack(const std::filesystem::path& destination, std::string name);

}  // namespace graft
