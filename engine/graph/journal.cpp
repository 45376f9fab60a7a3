#include "engine/graph/journal.h"

#include <algorithm>
#include <array>
#include <utility>

namespace graft {
namespace {

void name_changes(Firing& firing, const Graph& graph, const Changes& changes) {
  std::vector<std::string> before;
  std::vector<std::string> after;
  before.reserve(changes.removed.size() + changes.updated.size());
  after.reserve(changes.added.size() + changes.updated.size());
  for (const auto& [id, node] : changes.removed) before.push_back(node->name);
  for (const NodeId id : changes.added) after.push_back(graph.name(id));
  for (const auto& [id, node] : changes.updated) {
    before.push_back(node->name);
    after.push_back(graph.name(id));
    if (node->name != graph.name(id)) firing.successors.emplace_back(node->name, graph.name(id));
  }
  std::ranges::sort(before);
  std::ranges::sort(after);
  std::ranges::set_difference(before, after, std::back_inserter(firing.removed));
  std::ranges::set_difference(after, before, std::back_inserter(firing.added));
  std::ranges::set_intersection(before, after, std::back_inserter(firing.changed));
  for (const NodeId id : changes.rewired) firing.changed.push_back(graph.name(id));
  std::ranges::sort(firing.changed);
}

}  // namespace

std::string_view to_string(Numerics numerics) {
  constexpr std::array names = {"exact", "rounding", "approximate", "changes"};
  return names[static_cast<size_t>(numerics)];
}

void Journal::record(Firing firing, const Graph& graph, const Changes& changes) {
  if (changes.empty()) return;
  count(firing, changes.removed.size(), changes.added.size());
  note_origins(firing, graph, changes);
  if (touches_) note_touch(firing, graph, changes);
  if (!keeps_firings()) return;
  name_changes(firing, graph, changes);
  firings_.push_back(std::move(firing));
}

void Journal::record(Firing firing) {
  count(firing, firing.removed.size(), firing.added.size());
  if (touches_) touches_->push_back({firing.rewriter, firing.function, std::nullopt});
  if (keeps_firings()) firings_.push_back(std::move(firing));
}

void Journal::count(const Firing& firing, size_t removed, size_t added) {
  Tally& counts = tally(firing.rewriter);
  ++counts.firings;
  counts.nodes_removed += static_cast<int64_t>(removed);
  counts.nodes_added += static_cast<int64_t>(added);
  ++firing_count_;
}

void Journal::note_origins(const Firing& firing, const Graph& graph, const Changes& changes) {
  if (changes.added.empty() && changes.updated.empty()) return;
  const Rewriter* rewriter = tally(firing.rewriter).rewriter.get();
  std::vector<Origin>& origins = origins_[firing.function];
  const auto origin_of = [&](size_t id) -> Origin& {
    if (origins.size() <= id) origins.resize(id + 1);
    return origins[id];
  };
  for (const NodeId id : changes.added) origin_of(id) = {rewriter};
  for (const auto& [id, former] : changes.updated) {
    if (former->op != graph.node(id).op) {
      origin_of(id) = {rewriter};
    } else if (firing.round > 0 && former->name == graph.name(id)) {
      origin_of(id).changer = rewriter;
    }
  }
}

void Journal::note_touch(const Firing& firing, const Graph& graph, const Changes& changes) {
  const bool goes_on = !touches_->empty() && touches_->back().rewriter == firing.rewriter &&
                       touches_->back().function == firing.function && touches_->back().nodes;
  if (!goes_on) touches_->push_back({firing.rewriter, firing.function, std::vector<NodeId>()});
  std::vector<NodeId>& nodes = *touches_->back().nodes;
  nodes.insert(nodes.end(), changes.added.begin(), changes.added.end());
  nodes.insert(nodes.end(), changes.rewired.begin(), changes.rewired.end());
  for (const auto& [id, former] : changes.removed) nodes.push_back(id);
  for (const auto& [id, former] : changes.updated) {
    nodes.push_back(id);
    if (former->name == graph.name(id)) continue;
    for (const Use use : graph.uses(id)) nodes.push_back(use.node);
    nodes.insert(nodes.end(), graph.control_consumers(id).begin(), graph.control_consumers(id).end());
  }
}

std::vector<Journal::Touch> Journal::take_touches() {
  return std::exchange(touches_, std::vector<Touch>()).value_or(std::vector<Touch>());
}

Journal::Origin Journal::origin(const std::string& function, NodeId id) const {
  const auto origins = origins_.find(function);
  const bool is_noted = origins != origins_.end() && static_cast<size_t>(id) < origins->second.size();
  return is_noted ? origins->second[id] : Origin();
}

Journal::Tally& Journal::tally(const std::shared_ptr<const Rewriter>& rewriter) {
  const auto [place, is_new] = tally_of_.try_emplace(rewriter->id, tallies_.size());
  if (is_new) tallies_.push_back({rewriter});
  return tallies_[place->second];
}

}  // namespace graft
