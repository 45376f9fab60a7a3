#pragma once

#include <string>
#include <vector>

#include "engine/packs/pack.h"
#include "engine/rule_tests/counterexamples.h"
#include "engine/rule_tests/test_reports.h"

// `graft test`: runs the tests that a rule comes with, then looks for a counterexample (counterexamples.h)
// among variations of those graphs (variation.h) and graphs made from the pattern. It rewrites and verifies
// with the same code as `graft rewrite`, and the same seed gives the same search.

namespace graft {

constexpr std::string_view search_outcome_name = "counterexample search";

struct PackTestOptions {
  SearchOptions search{};
  bool searches = true;
  /// Ids, current or former, with or without their pack; all rules when empty.
  std::vector<std::string> rules{};
};

/// Runs each test with its rule alone, checks its numbers, and then searches for a counterexample.
/// Fails if `options.rules` names a rule that no pack has.
std::vector<PackReport> test_packs(std::span<const TestedPack> packs, const PackTestOptions& options);

}  // namespace graft
