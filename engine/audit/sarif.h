#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "engine/audit/audit.h"
#include "engine/base/overwriting.h"
#include "engine/packs/load_rules.h"
#include "engine/rule_tests/test_reports.h"

// `--sarif` of `lint`, `test` and `rewrite`: what is at fault, in the format that code scanning reads.
// sarif_findings.cpp says what the findings are, sarif.cpp writes them, and sarif_places.h gives their URIs.

namespace graft {

struct Finding {
  /// A rule's or a check's id, or "graft/..." for a kind of problem.
  std::string rule;
  /// With the place in a pack, if it has one.
  Diagnostic diagnostic;
  /// What the rule or the check is for.
  std::string description{};
  /// The file at fault, when the diagnostic has no place.
  std::filesystem::path file{};
  std::vector<std::string> nodes{};
  /// That holds the nodes; empty for the main graph.
  std::string function{};
  /// Tells the rule's findings apart, and stays the same from run to run.
  std::string subject{};
};

struct SarifLog {
  std::filesystem::path path;
  std::vector<Finding> findings{};
  /// What a run says beside its findings: warnings, and errors that are in no pack.
  std::vector<Diagnostic> notices{};
  /// False if an error ended the run.
  bool ran_to_its_end = true;
  /// Whether `check_overwriting` has passed.
  bool spares_inputs = false;

  /// Given all the run's other files, fails if the log or any of its outputs would overwrite one. No log is
  /// written then.
  void check_overwriting(FileAccesses files);
  /// It is put in `file` if it has no place of its own.
  void add_pack_problem(const Diagnostic& problem, const std::filesystem::path& file = {});
  void add_failed_tests(std::span<const PackReport> reports);
  /// All that a rewrite by these rules found at fault.
  void add_faults(const Audit& audit, const RuleSet& rules);
};

/// Runs `work`, and writes the log that it fills, with its error if it throws one. An empty path means no
/// file. `rules` and `named` give the files that are known before any is read. A run that fails early may
/// have inputs that nobody knows of, so unless the log `spares_inputs`, it replaces nothing but an earlier
/// log.
void with_sarif(const std::filesystem::path& path, const RuleOptions& rules, FileAccesses named,
                const std::function<void(SarifLog&)>& work);

}  // namespace graft
