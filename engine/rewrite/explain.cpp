#include "engine/rewrite/explain.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "engine/base/text.h"
#include "engine/notation/graph_notation.h"
#include "engine/rewrite/expressions/evaluator.h"
#include "engine/rewrite/groups.h"
#include "engine/rules/rule_index.h"

namespace graft {
namespace {

/// The part of a condition to blame: within `a and b`, the first that does not hold.
const Term& failing_part(Evaluator& evaluator, const Term& condition) {
  const Term* part = &condition;
  while (part->kind == Term::Kind::binary && part->text == "and") {
    part = &part->operands[evaluator.holds(part->operands[0]) ? 1 : 0];
  }
  return *part;
}

void list_values(Evaluator& evaluator, const Graph& graph, const Term& term, RuleExplanation& explanation) {
  // Only the list of a comprehension has one value.
  const bool repeats = term.kind == Term::Kind::comprehension;
  for (const Term& operand : repeats ? std::span(term.operands).subspan(2, 1) : std::span(term.operands)) {
    const bool is_read = operand.kind == Term::Kind::name || operand.kind == Term::Kind::member ||
                         operand.kind == Term::Kind::index || operand.kind == Term::Kind::function ||
                         operand.kind == Term::Kind::literal || operand.kind == Term::Kind::slice ||
                         operand.kind == Term::Kind::comprehension;
    if (is_read) {
      std::pair<std::string, std::string> entry{operand.span.text(),
                                                describe(evaluator.evaluate(operand), graph)};
      // Of literals, only a parameter's value is news.
      const bool is_news =
          operand.kind != Term::Kind::literal ||
          (!entry.first.empty() && std::islower(entry.first[0]) != 0 && entry.first != entry.second);
      if (is_news && std::ranges::count(explanation.values, entry) == 0)
        explanation.values.push_back(std::move(entry));
    }
    if (operand.kind != Term::Kind::member) list_values(evaluator, graph, operand, explanation);
  }
}

int progress_of(RuleExplanation::Outcome outcome) {
  using enum RuleExplanation::Outcome;
  constexpr std::array stages = {no_match, condition_fails, no_group, refused, no_change, preempted, fired};
  return static_cast<int>(std::ranges::find(stages, outcome) - stages.begin());
}

/// Tries one rule at one node of a model that may be spoilt.
class Attempt {
 public:
  Attempt(Workspace& workspace, const Rule& rule, RuleExplanation& explanation)
      : workspace_(workspace), rule_(rule), explanation_(explanation) {}

  void run(NodeId root) {
    Obstacle obstacle;
    Matcher(workspace_, rule_, [&](const Match& match) { return judge(match); }, &obstacle).match_at(root);
    if (explanation_.outcome != RuleExplanation::Outcome::no_match) return;
    explanation_.cause = obstacle.message;
    explanation_.span = obstacle.span;
    for (const auto& [span, id] : obstacle.matched) note_matched(span, id);
    if (obstacle.matched.empty())
      explanation_.cause += "; a rule is tried at the node that its last statement matches";
  }

 private:
  void note_matched(const SourceSpan& span, NodeId id) {
    const std::string_view text = span.text();
    const Node& node = workspace_.graph().node(id);
    const std::string_view callee = text.substr(0, text.find('('));
    // In `Neg(a) * b`, the first call is not the node's own.
    const bool is_own =
        callee == text || callee == "_" || callee.find(node.op->name) != std::string_view::npos;
    explanation_.matched.emplace_back(is_own ? callee : node.op->name, node.name);
  }

  /// Of several matches, the one that got furthest is reported.
  bool advance_to(RuleExplanation::Outcome outcome, const Match& match) {
    if (progress_of(explanation_.outcome) >= progress_of(outcome)) return false;
    explanation_.outcome = outcome;
    explanation_.span = {};
    explanation_.matched.clear();
    explanation_.values.clear();
    for (size_t i = match.nodes.size(); i-- > 0;) note_matched(match.pattern->nodes[i].span, match.nodes[i]);
    return true;
  }

  void note_refusal(const Refusal& refusal, const Match& match) {
    if (!advance_to(RuleExplanation::Outcome::refused, match)) return;
    explanation_.cause = refusal.message;
    explanation_.refusal = to_string(refusal.reason);
  }

  void note_condition(const Term& condition, const Match& match) {
    if (!advance_to(RuleExplanation::Outcome::condition_fails, match)) return;
    Evaluator evaluator(workspace_, match.bindings);
    const Term& part = failing_part(evaluator, condition);
    const bool is_unknown = evaluator.evaluate(part).is_unknown();
    explanation_.cause = fmt::format("the condition `{}` {}", part.span.text(),
                                     is_unknown ? "depends on something unknown" : "is false");
    explanation_.span = part.span;
    list_values(evaluator, workspace_.graph(), part, explanation_);
  }

  void note_no_group(const NoGroup& none, const Match& match) {
    if (!advance_to(RuleExplanation::Outcome::no_group, match)) return;
    explanation_.cause = none.cause;
    explanation_.span = none.span;
    Evaluator evaluator(workspace_, match.bindings);
    for (const Term& part : rule_.group->key)
      explanation_.values.emplace_back(part.span.text(),
                                       describe(evaluator.evaluate(part), workspace_.graph()));
  }

  /// Nothing, with the reason noted, if the rule cannot be tried.
  std::optional<Group> group_to_fire(const Match& match) {
    if (const Term* condition = unmet_condition(workspace_, rule_, match)) {
      note_condition(*condition, match);
      return std::nullopt;
    }
    if (!rule_.group) return Group{match};
    auto outcome = GroupFinder(workspace_, rule_).group_of(match);
    if (Group* group = std::get_if<Group>(&outcome)) return std::move(*group);
    // The others may have fired without it. Other refusals may come of its being alone.
    const auto alone = fire(workspace_, rule_, std::span(&match, 1), {.is_trial = true});
    const Refusal* refusal = std::get_if<Refusal>(&alone);
    using enum Refusal::Reason;
    if (refusal != nullptr &&
        std::ranges::count(std::array{shared, pinned, stateful, side_effect, control_flow}, refusal->reason) >
            0) {
      note_refusal(*refusal, match);
    } else {
      note_no_group(std::get<NoGroup>(outcome), match);
    }
    return std::nullopt;
  }

  bool judge(const Match& match) {
    std::optional<Group> group;
    try {
      group = group_to_fire(match);
    } catch (const Refusal& refusal) {
      note_refusal(refusal, match);
    }
    if (!group) return false;
    const RuleExplanation so_far = explanation_;
    advance_to(RuleExplanation::Outcome::preempted, match);
    const auto result = fire(workspace_, rule_, *group, {});
    const Fired* fired = std::get_if<Fired>(&result);
    if (fired != nullptr && !fired->changes.empty()) return true;
    explanation_ = so_far;
    if (fired == nullptr) {
      note_refusal(std::get<Refusal>(result), match);
    } else if (advance_to(RuleExplanation::Outcome::no_change, match)) {
      explanation_.cause = "it matches, but its replacement is what is there already";
    }
    return false;
  }

  Workspace& workspace_;
  const Rule& rule_;
  RuleExplanation& explanation_;
};

/// False when the model has no such node.
bool attempt_in(Model& model, const Rule& rule, RuleExplanation& explanation) {
  Function* holder = nullptr;
  for (auto& [name, function] : model.functions) {
    if (holder == nullptr && !model.graph.find(explanation.node) && function.body.find(explanation.node))
      holder = &function;
  }
  Effects effects(model);
  Workspace workspace(model, effects, holder);
  const std::optional<NodeId> id = workspace.graph().find(explanation.node);
  if (!id) return false;
  explanation.function = workspace.function_name();
  Attempt(workspace, rule, explanation).run(*id);
  return true;
}

bool shows_node(const Firing& firing, const std::string& node) {
  return std::ranges::any_of(firing.evidence->before.nodes,
                             [&](const Excerpt::Entry& entry) { return entry.node->name == node; });
}

void report_firing(const Firing& firing, RuleExplanation& explanation) {
  explanation.outcome = RuleExplanation::Outcome::fired;
  explanation.function = firing.function;
  explanation.cause = fmt::format("it matched in round {}", firing.round);
  explanation.values = firing.evidence->bindings;
  explanation.before = excerpt_notation(firing.evidence->before, *firing.evidence);
  explanation.after = excerpt_notation(firing.evidence->after, *firing.evidence);
}

RuleExplanation explain_part(const Model& frozen, const RuleSet& rules, const Rule& rule,
                             const std::string& node, const WhenStable& when_stable) {
  RuleExplanation explanation{.rule = rule.rewriter->id, .node = parse_tensor_name(node).node};
  Model model = frozen;
  Journal journal;
  apply_until_stable(model, rules, journal, {.when_stable = when_stable});
  const std::vector<Firing>& firings = journal.firings();
  const auto own = std::ranges::find_if(firings, [&](const Firing& firing) {
    return firing.rewriter == rule.rewriter && shows_node(firing, explanation.node);
  });
  if (own != firings.end()) {
    report_firing(*own, explanation);
    return explanation;
  }
  if (attempt_in(model, rule, explanation)) {
    if (explanation.outcome != RuleExplanation::Outcome::preempted) return explanation;
    explanation.outcome = RuleExplanation::Outcome::no_change;
    explanation.cause =
        rule.once ? "it has 'once', and made this node itself" : "the rules were stopped first";
    return explanation;
  }
  const auto remover = std::ranges::find_if(firings, [&](const Firing& firing) {
    return std::ranges::count(firing.removed, explanation.node) > 0;
  });
  // Fails with the nearest names.
  if (remover == firings.end()) frozen.graph.node_named(explanation.node);
  Model earlier = frozen;
  Journal unread(Journal::Detail::counts);
  const auto by_rule = [](const Firing& firing) { return firing.round > 0; };
  apply_until_stable(
      earlier, rules, unread,
      {.firing_limit = std::count_if(firings.begin(), remover, by_rule), .when_stable = when_stable});
  attempt_in(earlier, rule, explanation);
  explanation.note = fmt::format(
      "{} removed or renamed the node {}; this is how things stood just before", remover->rewriter->id,
      by_rule(*remover) ? fmt::format("in round {}", remover->round) : "once the rules had settled");
  if (explanation.outcome == RuleExplanation::Outcome::preempted)
    explanation.cause = fmt::format("it would have, but {} came first", remover->rewriter->id);
  return explanation;
}

}  // namespace

RuleExplanation explain(const Model& frozen, const RuleSet& rules, const std::string& rule_id,
                        const std::string& node, const WhenStable& when_stable) {
  const RuleIndex index = index_of_rules(rules);
  const std::optional<std::string> id = index.find_one(rule_id);
  if (!id) {
    const std::string nearest = did_you_mean(rule_id, index.spellings_like(rule_id));
    throw Error(fmt::format("the packs have no rule '{}'", rule_id),
                nearest.empty() ? "name its pack with --rules" : nearest);
  }
  const std::vector<std::string> current = index.current_ids(*id);
  std::vector<RuleExplanation> parts;
  for (const Rule& rule : rules.rules) {
    if (std::ranges::count(current, rule.rewriter->id) > 0)
      parts.push_back(explain_part(frozen, rules, rule, node, when_stable));
  }
  if (parts.empty())
    return {.rule = *id, .node = parse_tensor_name(node).node, .cause = index.whereabouts(*id)};
  // Of a rule that was split, the part that came closest to firing.
  return *std::ranges::min_element(parts, {}, [](const RuleExplanation& part) {
    using enum RuleExplanation::Outcome;
    return std::tuple(part.outcome != fired, part.outcome == no_match, part.outcome == condition_fails);
  });
}

}  // namespace graft
