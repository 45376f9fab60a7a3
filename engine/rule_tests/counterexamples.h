#pragma once

#include <optional>
#include <span>

#include "engine/graph/model.h"
#include "engine/rule_tests/test_reports.h"
#include "engine/rules/rule.h"
#include "engine/verify/trials/verdict.h"

namespace graft {

struct SearchOptions {
  uint64_t seed = 0;
  /// How many random combinations of changes to try, after each change has been tried by itself, and
  /// how many graphs to build from the patterns.
  int combinations = default_search_combinations;
};

/// A graph to vary, and the rule with the parameters that go with it.
struct SearchStart {
  Model given;
  const Rule* rule;
};

struct SearchResult {
  /// Graphs on which the rule fired and was checked by its numbers.
  int64_t graphs_checked = 0;
  /// Shrunk.
  std::optional<Culprit> counterexample{};
  /// What to do about it, where that is known.
  std::string hint{};
};

/// Looks for a graph and inputs on which the rule breaks its word, by varying the `examples` and by
/// building graphs from its patterns (pattern_walk.h). The same seed gives the same result.
SearchResult search_counterexample(const Rule& rule, std::span<const SearchStart> examples,
                                   const SearchOptions& options);

}  // namespace graft
