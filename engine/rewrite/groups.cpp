#include "engine/rewrite/groups.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/clusters.h"
#include "engine/graph/traversal.h"
#include "engine/rewrite/expressions/evaluator.h"
#include "engine/rewrite/expressions/value_map.h"

namespace graft {
namespace {

/// Exporters give every node constants of its own, so those count by their values.
Value comparable(Workspace& workspace, const Value& value) {
  if (value.is<Value::List>())
    return mapped(value.list(), [&](const Value& item) { return comparable(workspace, item); });
  const Constant* constant = value.is<Port>() ? workspace.constant(*value.port()) : nullptr;
  return constant != nullptr && !constant->is_opaque() ? Value(constant->tensor()) : value;
}

/// The groups come in the order of their first matches.
template <typename Key>
std::vector<Group> split_by(Group matches, const std::function<Key(const Match&)>& key_of) {
  std::vector<Group> groups;
  std::map<Key, size_t> places;
  for (Match& match : matches) {
    const auto [place, is_new] = places.try_emplace(key_of(match), groups.size());
    (is_new ? groups.emplace_back() : groups[place->second]).push_back(std::move(match));
  }
  return groups;
}

/// For each node, the most of the `counted` nodes that lie on one path to it.
class PathCounts {
 public:
  PathCounts(Workspace& workspace, std::unordered_set<NodeId> counted)
      : graph_(workspace.graph()),
        positions_(workspace.positions()),
        counted_(std::move(counted)),
        first_(std::ranges::min(counted_, {}, [&](NodeId id) { return positions_.key(id); })) {}

  int at(NodeId end) {
    std::vector<std::pair<NodeId, bool>> stack{{end, true}};
    while (!stack.empty()) {
      const NodeId id = stack.back().first;
      const bool enters = stack.back().second;
      stack.pop_back();
      if (enters && !counts_.emplace(id, 0).second) continue;
      if (enters) stack.emplace_back(id, false);
      int most = 0;
      for_each_predecessor(graph_, id, [&](NodeId from) {
        if (!positions_.may_lead_to(first_, from) || is_back_edge(graph_, from, id)) return;
        if (enters) return stack.push_back({from, true});
        most = std::max(most, counts_.at(from));
      });
      if (!enters) counts_[id] = most + static_cast<int>(counted_.contains(id));
    }
    return counts_.at(end);
  }

 private:
  const Graph& graph_;
  const TopologicalIndex& positions_;
  std::unordered_set<NodeId> counted_;
  NodeId first_;
  std::unordered_map<NodeId, int> counts_;
};

/// Where the node's result, some steps on, becomes an item of a list such as a concatenation's.
std::pair<NodeId, size_t> place_in_join(const Graph& graph, NodeId id) {
  constexpr int most_steps = 32;
  for (int step = 0; step < most_steps && !graph.uses(id).empty(); ++step) {
    const Use use = graph.uses(id)[0];
    if (graph.node(use.node).attrs.find("N") != nullptr) return {use.node, use.slot};
    id = use.node;
  }
  return {no_node, 0};
}

/// The matches do not depend on one another, so this order is topological too.
void line_up(const Graph& graph, Group& group) {
  std::unordered_map<NodeId, std::pair<std::pair<NodeId, size_t>, int>> places;
  for (const Match& match : group) {
    int port = 0;
    for (const Port input : graph.inputs(match.root())) port = std::max(port, input.index);
    places[match.root()] = {place_in_join(graph, match.root()), port};
  }
  std::ranges::stable_sort(group, {}, [&](const Match& match) { return places.at(match.root()); });
}

std::string cluster_text(const Node& node) {
  std::string text;
  for (const auto& [name, value] : cluster_marks(node)) text += fmt::format("{}={} ", name, to_string(value));
  return text;
}

}  // namespace

std::optional<Value> GroupFinder::key_of(const Match& match) {
  try {
    if (unmet_condition(workspace_, rule_, match) != nullptr) return std::nullopt;
    Evaluator evaluator(workspace_, match.bindings);
    const Value key = mapped(rule_.group->key, [&](const Term& part) { return evaluator.evaluate(part); });
    return key.has_unknown() ? std::nullopt : std::optional(comparable(workspace_, key));
  } catch (const Refusal&) {
    return std::nullopt;
  }
}

bool GroupFinder::matches_at(NodeId root) {
  return Matcher(workspace_, rule_, [&](const Match& match) { return key_of(match).has_value(); })
      .match_at(root);
}

std::vector<Group> GroupFinder::split_by_key(std::span<const NodeId> roots) {
  std::vector<Group> groups;
  ValueMap<size_t> places;
  Matcher matcher(workspace_, rule_, [&](const Match& match) {
    std::optional<Value> key = key_of(match);
    if (!key) return false;
    const auto [place, is_new] = places.try_emplace(std::move(*key), groups.size());
    Group& group = is_new ? groups.emplace_back() : groups[place->second];
    if (group.empty() || group.back().root() != match.root()) group.push_back(match);
    // With its operands the other way round, the same root may have another key.
    return false;
  });
  for (const NodeId root : roots) matcher.match_at(root);
  return groups;
}

std::vector<bool> GroupFinder::entry_points_of(NodeId id) {
  if (!workspace_.function_name().empty()) return {};
  if (!entry_points_) entry_points_.emplace(workspace_.model());
  return entry_points_->that_run(id);
}

std::vector<Group> GroupFinder::split_by_place(Group matches) {
  using Place = std::tuple<std::string, std::string, int, PrerequisiteSet, std::vector<bool>>;
  return split_by<Place>(std::move(matches), [&](const Match& match) {
    const NodeId id = match.root();
    const Node& node = workspace_.graph().node(id);
    const Prerequisites& prerequisites = workspace_.prerequisites();
    return Place(node.device, cluster_text(node), prerequisites.loop_depth(id), prerequisites.before(id),
                 entry_points_of(id));
  });
}

std::string GroupFinder::difference_in_place(NodeId a, NodeId b) {
  const Graph& graph = workspace_.graph();
  if (graph.node(a).device != graph.node(b).device) return "is on another device";
  if (!in_same_cluster(graph.node(a), graph.node(b))) return "is in another cluster";
  if (entry_points_of(a) != entry_points_of(b)) return "serves other signatures";
  return "lies in another branch or loop, or waits for other side effects";
}

std::vector<Port> GroupFinder::results_of(const Match& match) const {
  std::vector<Port> results{{match.root()}};
  for (const Statement& statement : rule_.replacement) {
    if (statement.target == no_slot || rule_.group->keeps_single(statement.target)) continue;
    const Value& old = match.bindings[statement.target];
    // A constant changes only for the match that names it.
    if (old.port() && !(old.is<Port>() && workspace_.constant_node(*old.port())))
      results.push_back(*old.port());
  }
  return results;
}

std::vector<Group> GroupFinder::split_by_dependence(std::vector<Group> groups) {
  const auto counts_of = [&](std::span<const Group> counted) {
    std::unordered_set<NodeId> replaced;
    for (const Match& match : std::views::join(counted)) {
      for (const Port result : results_of(match)) replaced.insert(result.node);
    }
    return PathCounts(workspace_, std::move(replaced));
  };
  if (groups.empty()) return {};
  // One search settles most groups; only one whose members lie at several depths needs its own.
  PathCounts of_all = counts_of(groups);
  std::vector<Group> parts;
  for (Group& group : groups) {
    const int depth = of_all.at(group[0].root());
    if (std::ranges::all_of(group, [&](const Match& match) { return of_all.at(match.root()) == depth; })) {
      parts.push_back(std::move(group));
      continue;
    }
    PathCounts own = counts_of(std::span(&group, 1));
    std::ranges::move(
        split_by<int>(std::move(group), [&](const Match& match) { return own.at(match.root()); }),
        std::back_inserter(parts));
  }
  for (Group& part : parts) {
    drop_overlapping(part);
    if (rule_.group->lined_up) line_up(workspace_.graph(), part);
  }
  return parts;
}

void GroupFinder::drop_overlapping(Group& group) const {
  std::unordered_set<Port> taken;
  std::erase_if(group, [&](const Match& match) {
    const std::vector<Port> results = results_of(match);
    if (std::ranges::any_of(results, [&](Port result) { return taken.contains(result); })) return true;
    taken.insert(results.begin(), results.end());
    return false;
  });
}

void GroupFinder::drop_small(std::vector<Group>& groups) const {
  std::erase_if(groups, [&](const Group& group) { return std::ssize(group) < rule_.group->least_size; });
}

std::vector<Group> GroupFinder::alike_among(std::span<const NodeId> roots) {
  std::vector<Group> by_key = split_by_key(roots);
  drop_small(by_key);
  std::vector<Group> groups;
  for (Group& group : by_key) std::ranges::move(split_by_place(std::move(group)), std::back_inserter(groups));
  drop_small(groups);
  return groups;
}

std::vector<Group> GroupFinder::groups_among(std::span<const NodeId> roots) {
  std::vector<Group> groups = split_by_dependence(alike_among(roots));
  drop_small(groups);
  return groups;
}

std::vector<Group> GroupFinder::regroup(std::span<const NodeId> roots) {
  std::vector<Group> groups = alike_among(roots);
  for (Group& group : groups) drop_overlapping(group);
  drop_small(groups);
  return groups;
}

std::variant<Group, NoGroup> GroupFinder::group_of(const Match& match) {
  const Grouping& grouping = *rule_.group;
  const Graph& graph = workspace_.graph();
  Evaluator evaluator(workspace_, match.bindings);
  for (const Term& part : grouping.key) {
    if (evaluator.evaluate(part).has_unknown())
      return NoGroup{fmt::format("the key `{}` depends on something unknown", part.span.text()), part.span};
  }
  const auto is_own = [&](const Match& other) {
    return other.root() == match.root() && SameKey()(*key_of(other), *key_of(match));
  };
  const auto own_among = [&](const std::vector<Group>& groups) {
    const auto found =
        std::ranges::find_if(groups, [&](const Group& group) { return std::ranges::any_of(group, is_own); });
    return found != groups.end() ? *found : Group{match};
  };
  const auto left_out = [](const Group& before, const Group& after) {
    std::unordered_set<NodeId> kept;
    for (const Match& member : after) kept.insert(member.root());
    return std::ranges::find_if(before, [&](const Match& other) { return !kept.contains(other.root()); })
        ->root();
  };
  const Group same_key = own_among(split_by_key(topological_order(graph)));
  const Group same_place = own_among(split_by_place(same_key));
  Group group = own_among(split_by_dependence({same_place}));
  if (std::ssize(group) >= grouping.least_size) return group;
  std::string cause = fmt::format("a group needs {} matches, and ", grouping.least_size);
  if (std::ssize(same_key) < grouping.least_size) {
    cause += same_key.size() == 1 ? "no other has this key"
                                  : fmt::format("only {} have this key", same_key.size());
  } else if (std::ssize(same_place) < grouping.least_size) {
    const NodeId other = left_out(same_key, same_place);
    cause += fmt::format("'{}', which has the same key, {}", graph.name(other),
                         difference_in_place(match.root(), other));
  } else {
    cause += fmt::format("those with this key depend on one another or overlap, which keeps '{}' apart",
                         graph.name(left_out(same_place, group)));
  }
  return NoGroup{
      cause, grouping.key.empty() ? rule_.span : spanning(grouping.key[0].span, grouping.key.back().span)};
}

std::variant<Fired, Refusal> fire_group(Workspace& workspace, const Rule& rule, Group& group,
                                        const FiringOptions& options) {
  std::variant<Fired, Refusal> outcome = fire(workspace, rule, group, options);
  if (std::holds_alternative<Fired>(outcome) || std::ssize(group) == rule.group->least_size) return outcome;
  const size_t refused = std::erase_if(group, [&](const Match& match) {
    return std::holds_alternative<Refusal>(fire(workspace, rule, std::span(&match, 1), {.is_trial = true}));
  });
  return refused > 0 && std::ssize(group) >= rule.group->least_size ? fire(workspace, rule, group, options)
                                                                    : outcome;
}

}  // namespace graft
