#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/rules/rule.h"
#include "engine/verify/trials/verdict.h"

namespace graft {

constexpr int default_search_combinations = 100;

/// One test of a rule or a check, or the search for a counterexample to a rule.
struct RuleTestOutcome {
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
  /// The test in its pack; for the search, the rule's id.
  SourceSpan span{};
};

struct PackReport {
  PackIdentity pack;
  int64_t rules = 0;
  std::vector<RuleTestOutcome> outcomes{};
  int64_t checks = 0;
};

bool has_failed_test(std::span<const PackReport> reports);
/// What `graft test` prints.
std::string test_report_text(std::span<const PackReport> reports);
std::string test_report_json(std::span<const PackReport> reports, uint64_t seed);
std::string test_report_junit(std::span<const PackReport> reports);

}  // namespace graft
