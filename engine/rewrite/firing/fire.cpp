#include "engine/rewrite/firing/fire.h"

#include <algorithm>

#include "engine/analysis/model_shapes.h"
#include "engine/graph/recorded_shapes.h"
#include "engine/rewrite/expressions/evaluator.h"
#include "engine/rewrite/firing/annotations.h"
#include "engine/rewrite/firing/control_inheritance.h"
#include "engine/rewrite/firing/draft.h"
#include "engine/rewrite/firing/evidence.h"
#include "engine/rewrite/firing/runtime_checks.h"
#include "engine/rewrite/firing/splice_targets.h"
#include "engine/rewrite/firing/successors.h"
#include "engine/rewrite/firing/type_checks.h"

namespace graft {
namespace {

void run_statements(Draft& draft) {
  std::vector<Value> bindings = draft.bindings();
  for (const Statement& statement : draft.rule.replacement) {
    Evaluator evaluator(draft.workspace, bindings, &draft);
    evaluator.note_opened_nodes(draft.opened);
    Value value = evaluator.evaluate(statement.value);
    if (statement.target == no_slot) continue;
    if (std::ranges::count(draft.matches[0].bound, statement.target) > 0) {
      try {
        value = draft.assign(statement.target, statement.port, value);
      } catch (const Error& error) {
        throw Error({{error.diagnostics().front().message, statement.span}});
      }
    }
    if (statement.port.value_or(0) == 0) bindings[statement.target] = std::move(value);
  }
}

/// The replacement may pass by a node that is not in the pattern, as with `x.inputs[0]`.
void check_opened_nodes(const Draft& draft) {
  if (draft.targets.empty()) return;
  for (const NodeId id : draft.opened) {
    if (draft.is_matched(id) || !draft.graph.contains(id) || draft.graph.inputs(id).empty()) continue;
    const std::string& name = draft.graph.name(id);
    if (draft.workspace.is_fed(id))
      refuse(Refusal::Reason::pinned, "'{}' is an input or is kept, so it may be fed any value", name);
    if (draft.workspace.prerequisites().is_ordered_read(id))
      refuse(Refusal::Reason::side_effect,
             "'{}' reads a variable, which its consumers would read at another time", name);
  }
}

/// Actions take effect at once, and assignments only afterwards.
void check_actions_spare_targets(const Draft& draft) {
  if (draft.is_restructured && !(draft.targets.empty() && draft.edited.empty()))
    fail("inline() must be the only change that a rule makes");
  for (const Draft::Target& target : draft.targets) {
    draft.check_present(target.node);
    for (const Port tensor : target.tensors) {
      if (tensor.node != no_node) draft.check_present(tensor.node);
    }
  }
}

/// An edit also changes what the matched nodes below it compute.
void forget_edited_facts(Draft& draft) {
  if (draft.edited.empty()) return;
  for (const auto& [id, shapes] : draft.edited) draft.workspace.forget_shape(id);
  for (const Draft::Matched& matched : draft.matched) draft.workspace.forget_shape(matched.node);
}

/// For new constants that an edited node reads.
void settle_edits(Draft& draft) {
  if (draft.edited.empty()) return;
  check_edited_nodes(draft);
  for (const NodeId id : draft.new_nodes()) draft.workspace.positions().place(id);
  for (const auto& [id, shapes] : draft.edited) {
    if (!draft.graph.contains(id)) continue;
    const Excerpt::Entry& former = *draft.remembered.find(id);
    for (size_t slot = 0; slot < former.inputs.size(); ++slot) {
      const Port input = draft.graph.input(id, slot);
      if (input == former.inputs[slot]) continue;
      carry_to_constant(draft, former.inputs[slot], input);
      draft.new_edges.emplace_back(input.node, id);
    }
  }
  draft.workspace.positions().admit_edges(std::exchange(draft.new_edges, {}));
}

std::vector<NodeId> replacing_nodes(const Draft& draft) {
  std::vector<NodeId> ids;
  ids.reserve(draft.edited.size() + draft.targets.size());
  for (const auto& [id, shapes] : draft.edited) ids.push_back(id);
  for (const Draft::Target& target : draft.targets) {
    for (const Port tensor : target.tensors) ids.push_back(tensor.node);
  }
  std::erase_if(ids, [&](NodeId id) { return !draft.graph.contains(id); });
  return ids;
}

/// Below the nodes that now give other shapes.
void erase_recorded_shapes(Draft& draft, std::span<const NodeId> reshaped) {
  RecordedShapes& recorded = draft.workspace.recorded_shapes();
  for (const NodeId id : draft.new_nodes()) recorded.note_change(id);
  for (const Excerpt::Entry& former : draft.remembered) recorded.note_change(former.id);
  for (const Draft::Target& target : draft.targets) recorded.note_change(target.node);
  for (const auto& [from, to] : draft.new_edges) recorded.note_change(to);
  draft.unannotated_functions = recorded.erase_from(reshaped);
}

int64_t stored_bytes(const Node& node) {
  const Constant* constant = constant_of(node);
  return constant != nullptr && !constant->is_opaque() ? static_cast<int64_t>(constant->stored().byte_size())
                                                       : 0;
}

void count_growth(Draft& draft, const Changes& changes) {
  int64_t& growth = draft.workspace.constant_growth();
  for (const NodeId id : changes.added) growth += stored_bytes(draft.graph.node(id));
  for (const auto& [id, node] : changes.removed) growth -= stored_bytes(*node);
  for (const auto& [id, node] : changes.updated)
    growth += stored_bytes(draft.graph.node(id)) - stored_bytes(*node);
}

void update_analyses(Draft& draft, const Changes& changes) {
  Workspace& workspace = draft.workspace;
  if (workspace.function_name().empty()) {
    for (const auto& [from, to] : draft.renamed) follow_collections(workspace.model(), renaming(from, to));
  }
  workspace.note(changes);
  if (draft.is_restructured) return workspace.note_inlining(changes);
  workspace.positions().commit();
  forget_edited_facts(draft);
  if (draft.changes_meaning()) workspace.forget_sources();
  for (const Function* function : draft.unannotated_functions)
    workspace.model_shapes().forget_body(*function);
  if (draft.changes_meaning() || draft.is_reshaped)
    workspace.note_new_meaning(draft.is_reshaped || draft.is_revalued);
  if (draft.is_reshaped && workspace.function_name().empty()) workspace.restate_signatures_after_pass();
  const auto has_effect = [&](NodeId id) {
    return workspace.effect(id) >= Effect::read || draft.graph.node(id).op->flow != Flow::none;
  };
  const bool gained_effect = std::ranges::any_of(changes.updated, [&](const Changes::Former& former) {
    return former.node->op != draft.graph.node(former.id).op && has_effect(former.id);
  });
  if (gained_effect || std::ranges::any_of(changes.added, has_effect))
    workspace.forget_prerequisites_after_pass();
}

Fired carry_out(Draft& draft, const FiringOptions& options) {
  Fired fired{.changes = {}, .firing = {draft.rule.rewriter}};
  Graph::Edit edit(draft.graph);
  std::optional<EvidenceRecorder> recorder;
  if (options.in_detail) recorder.emplace(draft);
  run_statements(draft);
  if (draft.targets.empty() && draft.remembered.empty()) return fired;
  if (draft.workspace.is_differentiated()) {
    refuse(Refusal::Reason::gradient, "the model computes the gradient of the function '{}'",
           draft.workspace.function_name());
  }
  check_actions_spare_targets(draft);
  check_opened_nodes(draft);
  if (!draft.is_restructured) draft.remove_unused_locals();
  if (recorder) recorder->record_before();
  settle_edits(draft);
  if (!draft.is_restructured) {
    check_new_nodes(draft);
    check_place(draft);
    check_kernels(draft);
    // One member of a group, by itself, makes lists that are too short.
    if (!options.is_trial) check_minimums(draft);
  }
  if (!draft.targets.empty()) swap_targets(draft, options.record_origins);
  const std::vector<NodeId> reshaped = draft.is_reshaped ? replacing_nodes(draft) : std::vector<NodeId>();
  for (const NodeId id : reshaped) check_consumer_types(draft.graph, id);
  if (options.is_trial) return fired;
  // Nothing is refused from here on, and this could not be undone.
  if (draft.is_reshaped) erase_recorded_shapes(draft, reshaped);
  if (recorder) fired.firing.evidence = recorder->record_after();
  collect_unused(draft);
  fired.changes = edit.commit();
  if (recorder) fired.firing.successors = name_successors(draft, fired.changes);
  count_growth(draft, fired.changes);
  update_analyses(draft, fired.changes);
  return fired;
}

bool only_inlines(const Rule& rule) {
  if (rule.replacement.size() != 1) return false;
  const Term& term = rule.replacement[0].value;
  return rule.replacement[0].target == no_slot && term.kind == Term::Kind::function && term.text == "inline";
}

}  // namespace

const Term* unmet_condition(Workspace& workspace, const Rule& rule, const Match& match) {
  Evaluator evaluator(workspace, match.bindings);
  const auto unmet =
      std::ranges::find_if(rule.conditions, [&](const Term& term) { return !evaluator.holds(term); });
  return unmet == rule.conditions.end() ? nullptr : &*unmet;
}

std::variant<Fired, Refusal> fire(Workspace& workspace, const Rule& rule, std::span<const Match> matches,
                                  const FiringOptions& options) {
  // Made now, since an analysis of a graph in the middle of an edit would outlive the edit's undoing.
  // Inlining drops the order of the nodes and needs none, so that is not found anew for each call.
  const bool needs_order = options.is_trial || !only_inlines(rule);
  needs_order ? workspace.prepare_for_edit() : workspace.prepare_for_inlining();
  Draft draft(workspace, rule, matches);
  std::variant<Fired, Refusal> outcome;
  try {
    outcome = carry_out(draft, options);
  } catch (Refusal& refusal) {
    outcome = std::move(refusal);
  }
  if (options.is_trial || std::holds_alternative<Refusal>(outcome)) {
    if (needs_order) workspace.positions().roll_back();
    forget_edited_facts(draft);
  }
  return outcome;
}

}  // namespace graft
