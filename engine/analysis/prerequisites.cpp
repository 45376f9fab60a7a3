#include "engine/analysis/prerequisites.h"

#include <algorithm>

#include "engine/base/vectors.h"
#include "engine/graph/calls.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

/// A longer set is replaced by "this node has run", which keeps the analysis linear.
constexpr size_t most_prerequisites = 32;

Prerequisite has_run(NodeId id) { return {Prerequisite::Kind::flow, id}; }

bool are_both_sides(const PrerequisiteSet& set) {
  return set.size() == 2 && set[0].kind == Prerequisite::Kind::branch &&
         set[1] == Prerequisite{Prerequisite::Kind::branch, set[0].node, set[0].port, true};
}

}  // namespace

PrerequisiteSet as_set(std::vector<Prerequisite> prerequisites) {
  sort_and_deduplicate(prerequisites);
  return prerequisites;
}

PrerequisiteSet united(const PrerequisiteSet& a, const PrerequisiteSet& b) {
  PrerequisiteSet both;
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
}

PrerequisiteSet without(const PrerequisiteSet& a, const PrerequisiteSet& b) {
  PrerequisiteSet rest;
  std::ranges::set_difference(a, b, std::back_inserter(rest));
  return rest;
}

Prerequisites::Prerequisites(const Graph& graph, Effects& effects, std::span<const NodeId> order)
    : graph_(graph), effects_(effects) {
  intern({});
  std::vector<NodeId> readers;
  bool orders_anything = false;
  for (const NodeId id : order) {
    const Op& op = *graph.node(id).op;
    const Effect effect = effects.of(graph, id);
    if (effect == Effect::read) readers.push_back(id);
    orders_anything =
        orders_anything || effect == Effect::write || op.name == control_sink_op || op.flow != Flow::none;
  }
  if (!orders_anything) return;
  entries_.resize(graph.id_limit());
  const std::vector<bool> precedes_write =
      readers.empty() ? std::vector<bool>() : effects.before_writes(graph);
  for (const NodeId id : readers) entries_[id].is_ordered_read = precedes_write[id];
  for (const NodeId id : order) update(id);
}

const PrerequisiteSet& Prerequisites::after(NodeId id) const {
  return *sets_[id < entries_.size() ? entries_[id].set : 0];
}

PrerequisiteSet Prerequisites::of(Port port) const {
  const Node& node = graph_.node(port.node);
  if (port.node < entries_.size() && entries_[port.node].orders_outputs) {
    return united(without(after(port.node), {{Prerequisite::Kind::effect, port.node}}),
                  {{Prerequisite::Kind::effect, port.node, port.index + 1}});
  }
  if (node.op->flow != Flow::switch_) return after(port.node);
  const Port predicate = graph_.input(port.node, 1);
  // An N-way switch has no two sides, so each of its ports is a branch of its own.
  const Prerequisite branch =
      node.is("_SwitchN")
          ? Prerequisite{Prerequisite::Kind::flow, port.node, port.index + 1}
          : Prerequisite{Prerequisite::Kind::branch, predicate.node, predicate.index, port.index == 1};
  return united(after(port.node), {branch});
}

PrerequisiteSet Prerequisites::before(NodeId id, std::span<const NodeId> ignored) const {
  if (graph_.node(id).op->flow == Flow::merge) return before_merge(id);
  PrerequisiteSet all;
  const auto add = [&](const PrerequisiteSet& set) {
    if (set != all) all.insert(all.end(), set.begin(), set.end());
  };
  for (const Port input : graph_.inputs(id)) add(of(input));
  for (const NodeId control : graph_.control_inputs(id)) {
    if (!std::ranges::binary_search(ignored, control)) add(after(control));
  }
  return as_set(std::move(all));
}

bool Prerequisites::runs_functions(NodeId id) const {
  return call_kind(graph_.node(id), effects_.library()) != Op::Call::none;
}

PrerequisiteSet Prerequisites::assured(NodeId id, std::span<const NodeId> ignored) const {
  if (!runs_functions(id)) return before(id, ignored);
  PrerequisiteSet all;
  for (size_t slot = 0; slot < graph_.inputs(id).size(); ++slot) {
    const bool chooses_branch = slot < first_argument(graph_.node(id));
    std::ranges::copy_if(of(graph_.input(id, slot)), std::back_inserter(all), [&](const Prerequisite& one) {
      return chooses_branch || one.kind == Prerequisite::Kind::branch;
    });
  }
  for (const NodeId control : graph_.control_inputs(id)) {
    if (!std::ranges::binary_search(ignored, control))
      std::ranges::copy(after(control), std::back_inserter(all));
  }
  return as_set(std::move(all));
}

PrerequisiteSet Prerequisites::before_merge(NodeId id) const {
  const std::span<const InputEdge> inputs = graph_.inputs(id);
  const bool is_plain =
      !inputs.empty() &&
      std::ranges::none_of(inputs, [&](Port input) { return is_back_edge(graph_, input.node, id); }) &&
      std::ranges::all_of(graph_.control_inputs(id), [&](NodeId control) { return after(control).empty(); });
  if (!is_plain) return {has_run(id)};
  // A Merge needs just one input, so only what all of them share is certain.
  PrerequisiteSet shared = of(inputs[0]);
  PrerequisiteSet all = shared;
  for (const Port input : inputs.subspan(1)) {
    shared = without(shared, without(shared, of(input)));
    all = united(all, of(input));
  }
  const PrerequisiteSet differing = without(all, shared);
  const bool closes_branch =
      inputs.size() == 2 && are_both_sides(differing) && of(inputs[0]).size() == of(inputs[1]).size();
  return differing.empty() || closes_branch ? shared : united(shared, {has_run(id)});
}

PrerequisiteSet Prerequisites::derive(NodeId id) {
  const Flow flow = graph_.node(id).op->flow;
  if (flow == Flow::enter || flow == Flow::exit || flow == Flow::next_iteration || flow == Flow::trigger) {
    return {has_run(id)};
  }
  PrerequisiteSet set = assured(id);
  // What only some of its nodes wait for, a node that runs functions stands for itself.
  const bool hides_order = runs_functions(id) && set != before(id);
  if (set.size() >= most_prerequisites) set = {has_run(id)};
  const bool has_effect = hides_order || is_ordered_read(id) || effects_.of(graph_, id) == Effect::write ||
                          effects_.follows_effect(graph_, id);
  return has_effect ? united(set, {{Prerequisite::Kind::effect, id}}) : set;
}

uint16_t Prerequisites::loop_depth_of(NodeId id) const {
  int depth = 0;
  for_each_predecessor(graph_, id, [&](NodeId from) { depth = std::max(depth, loop_depth(from)); });
  const Flow flow = graph_.node(id).op->flow;
  if (flow == Flow::enter) ++depth;
  if (flow == Flow::exit) --depth;
  return static_cast<uint16_t>(std::clamp(depth, 0, int{UINT16_MAX}));
}

void Prerequisites::update(NodeId id) {
  PrerequisiteSet set = derive(id);
  if (set.empty() && id >= entries_.size()) return;
  entries_.resize(graph_.id_limit());
  entries_[id].orders_outputs =
      runs_functions(id) && std::ranges::binary_search(set, Prerequisite{Prerequisite::Kind::effect, id});
  entries_[id].set = intern(std::move(set));
  entries_[id].loop_depth = loop_depth_of(id);
}

uint32_t Prerequisites::intern(PrerequisiteSet set) {
  const auto [place, is_new] = numbers_.try_emplace(std::move(set), sets_.size());
  if (is_new) sets_.push_back(&place->first);
  return place->second;
}

}  // namespace graft
