#include "engine/freeze/freeze.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "engine/freeze/kept_variables.h"
#include "engine/freeze/restore.h"
#include "engine/freeze/signature_edits.h"
#include "engine/freeze/state.h"
#include "engine/freeze/stated_values.h"
#include "engine/freeze/steps/inlining.h"
#include "engine/freeze/steps/prune.h"
#include "engine/freeze/steps/self_assignments.h"
#include "engine/graph/resources.h"

namespace graft {
namespace {

void inline_all_calls(Freezing& work) {
  const std::vector<std::string> names = mentioned_nodes(work);
  const std::unordered_set<std::string> mentioned(names.begin(), names.end());
  const auto is_kept = keep_matcher(work.options);
  const std::vector<std::string> notes = inline_calls(
      work.model, [&](const std::string& name) { return mentioned.contains(name) || is_kept(name); },
      work.journal, work.options.inline_all ? HeededMarks::none : HeededMarks::call_and_function);
  work.notes.insert(work.notes.end(), notes.begin(), notes.end());
  share_saved_values(work.model);
}

/// A name that the graph lacks may be that of a node inside a call.
bool inline_to_find_names(Freezing& work) {
  if (work.model.functions.empty()) return false;
  const auto is_there = [&](const std::string& name) { return work.model.graph.find(name).has_value(); };
  if (!regroups_tensors(work.options) && std::ranges::all_of(mentioned_nodes(work), is_there)) return false;
  inline_all_calls(work);
  check_names(work);
  if (!work.options.inputs.empty()) untie_reads(work);
  return true;
}

/// The savers and the other signatures are often the larger part of what there is to inline.
void inline_needed_calls(Freezing& work) {
  if (work.model.functions.empty()) return;
  const Graph& graph = work.model.graph;
  std::vector<NodeId> roots = all_roots(work);
  const auto is_kept = keep_matcher(work.options);
  for (const NodeId id : graph.nodes()) {
    if (is_kept(graph.name(id))) roots.push_back(id);
  }
  std::ranges::copy(updates_for_rules(work), std::back_inserter(roots));
  prune_graph(work.model, roots, work.journal);
  inline_all_calls(work);
}

void keep_as_reference(Freezing& work) {
  work.reference = std::make_shared<Model>(work.model);
  work.reference->saver.reset();
}

void drop_idle_writes(Freezing& work) {
  if (!work.options.freeze_variables || work.model.variables.empty()) return;
  const std::vector<NodeId> fed = pinned_nodes(work.model).fed;
  const std::unordered_set<NodeId> is_fed(fed.begin(), fed.end());
  drop_self_assignments(work.model, [&](NodeId id) { return is_fed.contains(id); }, work.journal);
  drop_idle_seeds(work);
}

}  // namespace

void freeze_state(Freezing& work) {
  trim_initializers(work);
  drop_idle_writes(work);
  freeze_variables(work);
}

Frozen freeze(Model loaded, const FreezeOptions& options, Journal& journal) {
  Freezing work{loaded, options, journal};
  return run_freezing_steps(work);
}

Frozen run_freezing_steps(Freezing& work) {
  Model& loaded = work.model;
  const FreezeOptions& options = work.options;
  Journal& journal = work.journal;
  work.notes = std::exchange(loaded.notes, {});
  share_saved_values(loaded);
  const std::map<std::string, Signature> all_signatures = loaded.signatures;
  choose_entries(work);
  const RestoredVariables restored = restore_as_asked(work);
  find_dropped_writers(work, all_signatures);
  carry_other_saved_state(work);
  const bool inlined = inline_to_find_names(work);
  check_names(work);
  separate_signatures(work);
  const BoundNodes bound = state_values(work, all_signatures);
  adopt_initializers(work);
  work.setup.initializers = loaded.boundary.initializers;
  if (options.keep_reference) keep_as_reference(work);

  if (!inlined) inline_needed_calls(work);
  choose_kept_nodes(work);
  loaded.saver.reset();
  cut_inputs(work);
  settle_inputs(work);
  work.updates = updates_for_rules(work);
  prune_function_bodies(loaded, journal);
  prune_graph(loaded, all_roots(work), journal);
  account_for_restores(work, restored, bound.valued);

  const int64_t firings_when_pruned = journal.firing_count();
  settle_bindings(work, bound);
  check_kept_variables(work);
  freeze_state(work);
  complete_initializers(work);
  name_after_signatures(work);
  if (journal.firing_count() != firings_when_pruned) prune_graph(loaded, all_roots(work), journal);
  drop_stale_references(loaded, journal);
  rename_as_asked(work);

  if (!work.rules_follow) note_initializers(work);
  std::vector<EntryPoint> entry_points = publish_entries(work);
  repeat_first_rows(work);
  return {std::move(loaded),     std::move(work.reference), std::move(entry_points),
          std::move(work.notes), std::move(work.widened),   std::move(work.setup)};
}

void finish(Model& model, const FreezeOptions& options, Journal& journal) {
  prune_function_bodies(model, journal);
  prune_to_pinned_nodes(model, journal);
  keep_order_when_loaded(model, journal);
  if (options.for_saved_model && !model.saver) add_saver(model, journal);
}

}  // namespace graft
