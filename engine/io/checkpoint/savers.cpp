#include "engine/io/checkpoint/savers.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/base/text.h"
#include "engine/graph/searches.h"
#include "engine/io/checkpoint/partitions.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

struct SaverChoice {
  RestorePlan plan;
  /// How many of its keys the checkpoint has, and whether those are all.
  std::pair<size_t, bool> fit{};
};

SaverChoice try_saver(const Model& model, NodeId restore_op, const Checkpoint* checkpoint) {
  SaverChoice choice{plan_restore(model, restore_op)};
  std::set<std::string_view> keys;
  for (const RestoredTensor& stored : choice.plan.reads) keys.insert(stored.key);
  const size_t absent = std::erase_if(
      keys, [&](std::string_view key) { return checkpoint != nullptr && !checkpoint->contains(key); });
  choice.fit = {keys.size(), absent == 0};
  return choice;
}

/// A bare graph has no SaverDef to name its restore op, but savers have always used this name.
bool is_restore_op(const Graph& graph, NodeId id) {
  return graph.node(id).is("NoOp") && graph.name(id).ends_with("/restore_all");
}

/// Where a saver that fits as well would give a variable another value, it gets none.
void mark_disputes(SaverChoice& chosen, const SaverChoice& rival) {
  std::map<std::pair<std::string_view, Restoration::Part>, std::string_view> keys;
  for (const Restoration& other : rival.plan.restorations) keys[{other.node, other.part}] = other.source.key;
  for (Restoration& own : chosen.plan.restorations) {
    const auto other = keys.find({own.node, own.part});
    if (other == keys.end() || other->second == own.source.key) continue;
    own.dispute = fmt::format("'{}' restores it from '{}', and '{}' from '{}'", chosen.plan.restore_op,
                              own.source.key, rival.plan.restore_op, other->second);
  }
}

/// Where a saver with the default names would have put the variable, if the checkpoint has that.
std::optional<RestoredTensor> source_by_name(const std::string& variable, const Partitions& partitions,
                                             const Checkpoint& checkpoint) {
  const std::optional<std::string> whole = partitions.whole_name(variable);
  const bool has_own_key = checkpoint.contains(variable);
  if (whole && checkpoint.contains(*whole) && (partitions.is_listed(variable) || !has_own_key)) {
    if (const auto spec = partitions.slice_spec(variable, checkpoint.type_of(*whole).second))
      return RestoredTensor{*whole, *spec};
  }
  return has_own_key ? std::optional(RestoredTensor{variable, ""}) : std::nullopt;
}

std::vector<Restoration> restorations_by_name(const Model& model, const Checkpoint& checkpoint) {
  const Graph& graph = model.graph;
  const Partitions partitions(model);
  std::vector<Restoration> restorations;
  for (const NodeId id : graph.nodes()) {
    if (!graph.node(id).op->has(Trait::variable)) continue;
    if (const std::optional<RestoredTensor> source = source_by_name(graph.name(id), partitions, checkpoint))
      restorations.push_back({.node = graph.name(id), .source = *source});
  }
  return restorations;
}

/// The saver that the model names comes first, and wins a tie.
SaverChoice best_saver(Model& model, const Checkpoint* checkpoint) {
  const Graph& graph = model.graph;
  const NodeId named = model.saver ? find_node_of(graph, model.saver->restore_op).value_or(no_node) : no_node;
  std::vector<SaverChoice> choices;
  if (named == no_node) {
    model.saver.reset();
  } else {
    choices.push_back(try_saver(model, named, checkpoint));
    if (choices[0].fit.second || model.kind == Model::Kind::saved_model) return std::move(choices[0]);
    choices[0].fit.second = true;
  }
  for (const NodeId id : graph.nodes()) {
    if (id != named && is_restore_op(graph, id)) choices.push_back(try_saver(model, id, checkpoint));
  }
  if (choices.empty()) return {};
  SaverChoice& best = *std::ranges::max_element(choices, {}, &SaverChoice::fit);
  if (named != no_node && &best == choices.data()) return std::move(best);
  for (const SaverChoice& rival : choices) {
    if (&rival != &best && rival.fit == best.fit) mark_disputes(best, rival);
  }
  if (&best != choices.data())
    model.notes.push_back(
        fmt::format("of the graph's savers, '{}' fits the checkpoint best", best.plan.restore_op));
  return std::move(best);
}

}  // namespace

RestorePlan plan_best_restore(Model& model, const Checkpoint* checkpoint) {
  SaverChoice best = best_saver(model, checkpoint);
  if (model.saver || checkpoint == nullptr) return std::move(best.plan);
  std::vector<Restoration> by_name = restorations_by_name(model, *checkpoint);
  std::set<std::string> own_keys;
  for (const Restoration& restoration : by_name) own_keys.insert(restoration.source.key);
  // The saver that wrote the checkpoint may have been made after the graph was written.
  const bool is_partial = own_keys.size() > best.fit.first;
  if (own_keys.size() >= best.fit.first && !model.graph.find("save/restore_all")) best.plan = {};
  std::map<std::string, std::string> keys;
  for (const Restoration& restoration : best.plan.restorations)
    keys[restoration.node] = restoration.source.key;
  std::vector<std::string> doubtful;
  for (Restoration& restoration : by_name) {
    const auto key = keys.find(restoration.node);
    if (key == keys.end()) {
      best.plan.restorations.push_back(std::move(restoration));
    } else if (is_partial && key->second != restoration.source.key) {
      doubtful.push_back(fmt::format("'{}' from '{}'", key->first, key->second));
    }
  }
  if (!doubtful.empty()) {
    model.notes.push_back(fmt::format(
        "the graph's saver restores {}, though the checkpoint also has the variable's own name; if that "
        "saver is for a warm start, give the MetaGraph that was saved with the checkpoint",
        list_some(doubtful, 2)));
  }
  return std::move(best.plan);
}

}  // namespace graft
