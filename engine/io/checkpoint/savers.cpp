#include "engine/io/checkpoint/savers.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/graph/searches.h"

namespace graft {
namespace {

struct SaverChoice {
  RestorePlan plan;
  /// Whether the checkpoint has all its keys, and how many it has.
  std::pair<bool, size_t> fit{};
};

SaverChoice try_saver(const Model& model, NodeId restore_op, const Checkpoint* checkpoint) {
  SaverChoice choice{plan_restore(model, restore_op)};
  std::set<std::string_view> keys;
  for (const RestoredTensor& stored : choice.plan.reads) keys.insert(stored.key);
  const size_t absent = std::erase_if(
      keys, [&](std::string_view key) { return checkpoint != nullptr && !checkpoint->contains(key); });
  choice.fit = {absent == 0 && !keys.empty(), keys.size()};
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

}  // namespace

std::optional<RestorePlan> plan_best_restore(Model& model, const Checkpoint* checkpoint) {
  const Graph& graph = model.graph;
  const NodeId named = model.saver ? find_node_of(graph, model.saver->restore_op).value_or(no_node) : no_node;
  std::vector<SaverChoice> choices;
  if (named != no_node) {
    choices.push_back(try_saver(model, named, checkpoint));
    if (choices[0].fit.first || model.kind == Model::Kind::saved_model) return std::move(choices[0].plan);
  }
  for (const NodeId id : graph.nodes()) {
    if (id != named && is_restore_op(graph, id)) choices.push_back(try_saver(model, id, checkpoint));
  }
  if (named == no_node) model.saver.reset();
  if (choices.empty()) return std::nullopt;
  SaverChoice& best = *std::ranges::max_element(choices, {}, &SaverChoice::fit);
  for (const SaverChoice& rival : choices) {
    if (&rival != &best && rival.fit == best.fit) mark_disputes(best, rival);
  }
  if (&best != choices.data()) {
    model.notes.push_back(fmt::format(
        "of the graph's savers, '{}' fits the checkpoint best, and gave the values", best.plan.restore_op));
  }
  return std::move(best.plan);
}

}  // namespace graft
