#include "engine/rewrite/worklist.h"

#include <algorithm>
#include <queue>

#include "engine/base/vectors.h"
#include "engine/graph/traversal.h"
#include "engine/rewrite/pattern_numbers.h"

namespace graft {
namespace {

bool accepts_root(const Rule& rule, const Op* op) {
  return std::ranges::any_of(rule.alternatives, [&](const Pattern& pattern) {
    const std::vector<const Op*>& ops = pattern.nodes.back().ops;
    return ops.empty() || std::ranges::count(ops, op) > 0;
  });
}

/// How far below a changed node a match that includes it may have its root.
int reach_of(const Rule& rule) {
  size_t nodes = 0;
  for (const Pattern& pattern : rule.alternatives) nodes = std::max(nodes, pattern.nodes.size());
  return static_cast<int>(nodes);
}

void sort_topologically(std::vector<NodeId>& ids, const TopologicalIndex& positions) {
  const auto key = [&](NodeId id) { return positions.key(id); };
  const auto unsorted = std::ranges::is_sorted_until(ids, {}, key);
  std::ranges::sort(unsorted, ids.end(), {}, key);
  std::ranges::inplace_merge(ids, unsorted, {}, key);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

}  // namespace

void Worklist::start_full_round() {
  all_ = workspace_.start_afresh();
  by_op_.clear();
  producers_.clear();
  numbers_.reset();
  changed_.clear();
  added_.clear();
  indexed_ = 0;
  for (const NodeId id : all_) {
    by_op_[workspace_.graph().node(id).op].push_back(id);
    index_node(id);
  }
}

void Worklist::index_node(NodeId id) {
  const Graph& graph = workspace_.graph();
  if (graph.inputs(id).empty()) return index_number(id);
  std::vector<const Op*>& producers = producers_[graph.node(id).op];
  for (const Port input : graph.inputs(id)) {
    const Op* op = graph.node(input.node).op;
    if (std::ranges::find(producers, op) == producers.end()) producers.push_back(op);
  }
}

void Worklist::index_number(NodeId id) const {
  const Constant* constant = numbers_ ? constant_of(workspace_.graph().node(id)) : nullptr;
  if (constant == nullptr) return;
  if (const std::optional<float> first = first_element(*constant)) numbers_->insert(*first);
}

bool Worklist::may_have_number(double number) const {
  if (!numbers_) {
    numbers_.emplace();
    for (const NodeId id : workspace_.graph().nodes()) index_number(id);
  }
  return std::ranges::any_of(roundings_of(number),
                             [&](float rounded) { return numbers_->contains(rounded); });
}

void Worklist::note(const Changes& changes) {
  const Graph& graph = workspace_.graph();
  for (const NodeId id : changes.added) {
    all_.push_back(id);
    added_.push_back(id);
    changed_.push_back(id);
  }
  for (const auto& [id, former] : changes.updated) {
    changed_.push_back(id);
    if (former->op != graph.node(id).op) added_.push_back(id);
  }
  changed_.insert(changed_.end(), changes.rewired.begin(), changes.rewired.end());
  changed_.insert(changed_.end(), changes.relieved.begin(), changes.relieved.end());
}

void Worklist::catch_up() {
  const Graph& graph = workspace_.graph();
  std::vector<NodeId> stale(changed_.begin() + static_cast<ptrdiff_t>(indexed_), changed_.end());
  indexed_ = changed_.size();
  for (const NodeId id : std::exchange(added_, {})) {
    if (!graph.contains(id)) continue;
    by_op_[graph.node(id).op].push_back(id);
    for (const Use use : graph.uses(id)) stale.push_back(use.node);
  }
  std::erase_if(stale, [&](NodeId id) { return !graph.contains(id); });
  sort_and_deduplicate(stale);
  for (const NodeId id : stale) index_node(id);
}

bool Worklist::may_feed(const Pattern& pattern, const NodePattern& consumer,
                        const std::vector<InputPattern>& inputs) const {
  return std::ranges::all_of(inputs, [&](const InputPattern& input) {
    if (input.kind == InputPattern::Kind::number)
      return input.values.valid() || may_have_number(input.number);
    if (input.kind != InputPattern::Kind::node) return may_feed(pattern, consumer, input.items);
    const std::vector<const Op*>& wanted = pattern.nodes[input.node].ops;
    return wanted.empty() || std::ranges::any_of(consumer.ops, [&](const Op* op) {
             const auto known = producers_.find(op);
             return known != producers_.end() &&
                    std::ranges::find_first_of(known->second, wanted) != known->second.end();
           });
  });
}

bool Worklist::may_match(const Pattern& pattern) const {
  return std::ranges::all_of(pattern.nodes, [&](const NodePattern& node) {
    return node.ops.empty() ||
           (std::ranges::any_of(node.ops, [&](const Op* op) { return by_op_.contains(op); }) &&
            may_feed(pattern, node, node.inputs));
  });
}

std::optional<Worklist::Pass> Worklist::start_pass(const Rule& rule, size_t rule_index, bool is_full) {
  const size_t seen = std::exchange(cursors_[rule_index], changed_.size());
  if (!is_full && seen == changed_.size()) return std::nullopt;
  catch_up();
  if (std::ranges::none_of(rule.alternatives, [&](const Pattern& pattern) { return may_match(pattern); }))
    return std::nullopt;
  return is_full ? Pass{} : Pass{seen};
}

void Worklist::visit(const Rule& rule, Pass pass, const Visit& visit) {
  pass.since ? visit_changed(rule, *pass.since, visit) : visit_all(rule, visit);
}

void Worklist::visit_all(const Rule& rule, const Visit& visit) {
  const Graph& graph = workspace_.graph();
  std::set<std::string_view> taken;
  std::vector<NodeId> roots;
  for (const Pattern& pattern : rule.alternatives) {
    if (!may_match(pattern)) continue;
    if (pattern.nodes.back().ops.empty()) {
      roots = all_;
      break;
    }
    for (const Op* op : pattern.nodes.back().ops) {
      const auto listed = by_op_.find(op);
      if (listed == by_op_.end() || !taken.insert(op->name).second) continue;
      roots.insert(roots.end(), listed->second.begin(), listed->second.end());
    }
  }
  if (roots.empty()) return;
  std::erase_if(roots, [&](NodeId id) { return !graph.contains(id); });
  sort_topologically(roots, workspace_.positions());
  for (const NodeId id : roots) {
    if (graph.contains(id) && !visit(id)) return;
  }
}

void Worklist::visit_changed(const Rule& rule, size_t next, const Visit& visit) {
  const Graph& graph = workspace_.graph();
  // Nodes that this pass adds wait for the next, so that every pass ends.
  const size_t id_limit = graph.id_limit();
  std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> queue;
  std::unordered_map<NodeId, int> reach_left;
  std::vector<std::pair<NodeId, int>> pending;
  while (next < changed_.size() || !queue.empty()) {
    for (; next < changed_.size(); ++next) pending.emplace_back(changed_[next], reach_of(rule));
    while (!pending.empty()) {
      const auto [id, reach] = pending.back();
      pending.pop_back();
      if (id >= id_limit || !graph.contains(id)) continue;
      const auto [known, is_new] = reach_left.try_emplace(id, reach);
      if (is_new && accepts_root(rule, graph.node(id).op)) queue.push(workspace_.positions().key(id));
      if (reach == 0 || (!is_new && known->second >= reach)) continue;
      known->second = reach;
      for_each_successor(graph, id,
                         [&, left = reach - 1](NodeId consumer) { pending.emplace_back(consumer, left); });
    }
    if (queue.empty()) return;
    const auto id = static_cast<NodeId>(queue.top());
    queue.pop();
    if (graph.contains(id) && !visit(id)) return;
  }
}

}  // namespace graft
