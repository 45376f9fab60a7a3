#include "engine/rule_tests/pattern_walk.h"

#include <algorithm>
#include <utility>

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

void add_suspects(const Term& term, const PatternGraph& built, std::vector<Choices::Key>& suspects) {
  const auto found = built.decisions.find(term.slot);
  if (term.slot != no_slot && found != built.decisions.end())
    suspects.insert(suspects.end(), found->second.begin(), found->second.end());
  for (const Term& operand : term.operands) add_suspects(operand, built, suspects);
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

PatternWalk::PatternWalk(const Rule& rule, uint64_t seed) : rule_(rule), hints_(rule), random_(seed) {
  for (const Term& condition : rule.conditions) add_conjuncts(condition, conditions_);
}

std::optional<Model> PatternWalk::next(int64_t most_work) {
  while (work_ < most_work) {
    if (patience_ <= 0) start_afresh();
    const Pattern& pattern = rule_.alternatives[(starts_ - 1) % rule_.alternatives.size()];
    // The first graphs are the commonest, since they are varied in other ways too.
    Choices choices = choices_ ? choices_->neighbour(suspects_, random_)
                               : Choices(random_.bits(), starts_ <= 4 || random_.one_in(2));
    PatternGraph built = graph_from_pattern(pattern, hints_, choices);
    work_ += built.work + work_of_graph;
    const auto unmet = built.model ? unmet_conditions(*built.model, built.root) : std::nullopt;
    const int score =
        built.nodes_built + (unmet ? 1 + static_cast<int>(conditions_.size() - unmet->size()) : 0);
    patience_ = score > score_ ? full_patience * std::max(1, vain_starts_ / 2) : patience_ - 1;
    if (score >= score_ && built.nodes_built > 0) {
      score_ = score;
      choices_ = std::move(choices);
      suspects_.clear();
      for (const Term* condition : unmet.value_or(std::vector<const Term*>()))
        add_suspects(*condition, built, suspects_);
    }
    if (!unmet || !unmet->empty()) continue;
    if (std::exchange(vain_starts_, 0) > 1) patience_ = 4 * full_patience;
    // With many patterns, each must get its turn.
    patience_ -= patience_per_graph * static_cast<int>(1 + rule_.alternatives.size() / 4);
    return std::move(built.model);
  }
  return std::nullopt;
}

void PatternWalk::start_afresh() {
  ++starts_;
  ++vain_starts_;
  choices_.reset();
  score_ = 0;
  patience_ = full_patience;
}

std::optional<std::vector<const Term*>> PatternWalk::unmet_conditions(Model& model, NodeId root) const {
  Effects effects(model);
  Workspace workspace(model, effects);
  std::optional<std::vector<const Term*>> fewest;
  Matcher(workspace, rule_, [&](const Match& match) {
    std::vector<const Term*> unmet = conditions_;
    std::erase_if(unmet, [&](const Term* condition) { return holds_at(workspace, match, *condition); });
    if (!fewest || unmet.size() < fewest->size()) fewest = std::move(unmet);
    return fewest->empty();
  }).match_at(root);
  return fewest;
}

}  // namespace graft
