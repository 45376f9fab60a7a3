#include "engine/rule_tests/pattern_walk.h"

#include <algorithm>

#include "engine/rewrite/expressions/evaluator.h"
#include "engine/rewrite/firing/refusal.h"
#include "engine/rewrite/matcher.h"

namespace graft {
namespace {

/// Building a graph and matching it takes about as long as this many guesses.
constexpr int64_t work_of_graph = 8;
/// In steps without progress. A step that gives a graph counts for several.
constexpr int full_patience = 40;
constexpr int patience_per_graph = 8;

void add_conjuncts(const Term& term, std::vector<const Term*>& conjuncts) {
  if (term.kind != Term::Kind::binary || term.text != "and") return conjuncts.push_back(&term);
  for (const Term& operand : term.operands) add_conjuncts(operand, conjuncts);
}

bool holds_at(Workspace& workspace, const Match& match, const Term& condition) {
  try {
    return Evaluator(workspace, match.bindings).holds(condition);
  } catch (const Error&) {
    return false;
  } catch (const Refusal&) {
    return false;
  }
}

}  // namespace

PatternWalk::PatternWalk(const Rule& rule, uint64_t seed) : rule_(rule), literals_(rule), random_(seed) {
  for (const Term& condition : rule.conditions) add_conjuncts(condition, conditions_);
}

std::optional<Model> PatternWalk::next(int64_t most_work) {
  while (work_ < most_work) {
    if (patience_ <= 0) start_afresh();
    const Pattern& pattern = rule_.alternatives[(starts_ - 1) % rule_.alternatives.size()];
    // The first graphs are the commonest, since they are varied in other ways too.
    Choices choices =
        choices_ ? choices_->neighbour(random_) : Choices(random_.bits(), starts_ <= 4 || random_.one_in(2));
    PatternGraph built = graph_from_pattern(pattern, literals_, choices);
    work_ += built.work + work_of_graph;
    const int met = built.model ? conditions_met(*built.model, built.root) : -1;
    const int score = built.nodes_built + 1 + met;
    patience_ = score > score_ ? full_patience : patience_ - 1;
    if (score >= score_) {
      score_ = score;
      if (built.nodes_built > 0) choices_ = std::move(choices);
    }
    if (met < std::ssize(conditions_)) continue;
    // With many patterns, each must get its turn.
    patience_ -= patience_per_graph * static_cast<int>(1 + rule_.alternatives.size() / 4);
    return std::move(built.model);
  }
  return std::nullopt;
}

void PatternWalk::start_afresh() {
  ++starts_;
  choices_.reset();
  score_ = 0;
  patience_ = full_patience;
}

int PatternWalk::conditions_met(Model& model, NodeId root) const {
  Effects effects(model);
  Workspace workspace(model, effects);
  int most = -1;
  Matcher(workspace, rule_, [&](const Match& match) {
    const auto holds = [&](const Term* condition) { return holds_at(workspace, match, *condition); };
    most = std::max(most, static_cast<int>(std::ranges::count_if(conditions_, holds)));
    return most == std::ssize(conditions_);
  }).match_at(root);
  return most;
}

}  // namespace graft
