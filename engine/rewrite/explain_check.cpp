#include "engine/rewrite/explain_check.h"

#include <algorithm>

#include "engine/rewrite/explain.h"

namespace graft {
namespace {

/// As for a rule: the main graph's node of that name, or else that of the first function with one.
const Node* node_to_explain(const Model& model, RuleExplanation& explanation) {
  if (const std::optional<NodeId> id = model.graph.find(explanation.node)) return &model.graph.node(*id);
  for (const auto& [name, function] : model.functions) {
    const std::optional<NodeId> id = function.body.find(explanation.node);
    if (!id) continue;
    explanation.function = name;
    return &function.body.node(*id);
  }
  return nullptr;
}

}  // namespace

RuleExplanation explain_check(Model result, const Journal& journal, const std::shared_ptr<const Check>& check,
                              const std::string& node) {
  RuleExplanation explanation{.rule = check->id, .node = parse_tensor_name(node).node};
  const std::vector<Violation> violations = run_checks(result, {&check, 1}, journal)[0].violations;
  if (const auto found = std::ranges::find(violations, explanation.node, &Violation::node);
      found != violations.end()) {
    explanation.outcome = RuleExplanation::Outcome::fired;
    explanation.function = found->function;
    explanation.cause = "the check fails at " + to_string(*found);
    explanation.span = check->span;
    explanation.note = check->message;
    std::ranges::replace(explanation.note, '\n', ' ');
    return explanation;
  }
  if (const Node* written = node_to_explain(result, explanation)) {
    if (check->forbidden) return explain(result, {{*check->forbidden}, {}, {}}, check->id, node);
    explanation.cause = fmt::format("the check allows {}", written->op->name);
    return explanation;
  }
  const auto remover = std::ranges::find_if(journal.firings(), [&](const Firing& firing) {
    return std::ranges::count(firing.removed, explanation.node) > 0;
  });
  // Fails with the nearest names.
  if (remover == journal.firings().end()) result.graph.node_named(explanation.node);
  explanation.cause =
      fmt::format("a check sees only the result, and {} removed or renamed the node", remover->rewriter->id);
  return explanation;
}

}  // namespace graft
