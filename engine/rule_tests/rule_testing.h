#pragma once

#include <string>
#include <vector>

#include "engine/packs/pack.h"
#include "engine/rule_tests/counterexamples.h"

namespace graft {

constexpr std::string_view search_outcome_name = "counterexample search";

/// One test of a rule, or the search for a counterexample to it.
struct TestOutcome {
  enum class Status { passed, failed, skipped };

  std::string rule;
  std::string name;
  /// "serving.yaml:14".
  std::string source{};
  Status status = Status::passed;
  /// A sentence on why it failed or was skipped, or on what was left unchecked though it passed.
  std::string message{};
  /// Lines in rule notation: a diff, or a counterexample.
  std::string details{};
  std::optional<Culprit> culprit{};
  /// For the search.
  std::optional<int64_t> graphs_checked{};
  double seconds = 0;
};

struct PackReport {
  PackIdentity pack;
  int64_t rules = 0;
  std::vector<TestOutcome> outcomes{};
};

struct PackTestOptions {
  SearchOptions search{};
  bool searches = true;
  /// Ids, current or former, with or without their pack; all rules when empty.
  std::vector<std::string> rules{};
};

/// Runs each test with its rule alone, checks its numbers, and then searches for a counterexample.
/// Fails if `options.rules` names a rule that no pack has.
std::vector<PackReport> test_packs(std::span<const TestedPack> packs, const PackTestOptions& options);

bool has_failure(std::span<const PackReport> reports);
std::string test_report_text(std::span<const PackReport> reports);
std::string test_report_json(std::span<const PackReport> reports, uint64_t seed);
std::string test_report_junit(std::span<const PackReport> reports);

}  // namespace graft
