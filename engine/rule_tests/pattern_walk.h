#pragma once

#include <optional>

#include "engine/rule_tests/pattern_graph.h"

namespace graft {

/// Gives graphs, one after another, that a rule matches and on which its conditions hold. It changes one
/// decision of a graph at a time, and keeps the change unless fewer nodes are valid or fewer conditions hold.
/// Now and then it starts afresh, with the next of the rule's patterns.
class PatternWalk {
 public:
  /// The rule must outlive this.
  PatternWalk(const Rule& rule, uint64_t seed);

  /// Nothing once `work()` has reached `most_work`.
  std::optional<Model> next(int64_t most_work);
  /// The number of guesses so far.
  int64_t work() const { return work_; }

 private:
  /// Those that do not hold at the root; nothing if the pattern does not match.
  std::optional<std::vector<const Term*>> unmet_conditions(Model& model, NodeId root) const;
  void start_afresh();

  const Rule& rule_;
  RuleHints hints_;
  /// With those that `and` joins taken apart, so that meeting one of them is progress.
  std::vector<const Term*> conditions_;
  Random random_;
  int64_t work_ = 0;
  size_t starts_ = 0;
  std::optional<Choices> choices_;
  /// The decisions behind the conditions that do not hold.
  std::vector<Choices::Key> suspects_;
  int score_ = 0;
  /// The starts since a graph was last found. A hard rule needs longer walks.
  int vain_starts_ = 0;
  /// Until the next fresh start.
  int patience_ = 0;
};

}  // namespace graft
