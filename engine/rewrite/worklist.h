#pragma once

#include <functional>
#include <optional>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "engine/rewrite/workspace.h"
#include "engine/rules/rule.h"

namespace graft {

/// Chooses the nodes of one graph at which a rule is worth trying.
class Worklist {
 public:
  /// Tries the rule at one node. Gives false to end the pass.
  using Visit = std::function<bool(NodeId)>;

  /// Over every node, or only over those near enough to a change since the rule's last pass.
  struct Pass {
    /// How many of the changes the rule has seen.
    std::optional<size_t> since{};
    auto operator<=>(const Pass&) const = default;
  };

  Worklist(Workspace& workspace, size_t rule_count) : workspace_(workspace), cursors_(rule_count) {}

  Workspace& workspace() { return workspace_; }
  /// Indexes the graph anew, for passes that visit every node with a fitting op.
  void start_full_round();
  /// Nothing if the rule is sure to match nowhere.
  std::optional<Pass> start_pass(const Rule& rule, size_t rule_index, bool is_full);
  /// In topological order.
  void visit(const Rule& rule, Pass pass, const Visit& visit);
  void note(const Changes& changes);
  /// How many nodes have changed since the last full round began.
  size_t changed_count() const { return changed_.size(); }

 private:
  void visit_all(const Rule& rule, const Visit& visit);
  void visit_changed(const Rule& rule, size_t next, const Visit& visit);
  void index_node(NodeId id);
  void catch_up();
  void index_number(NodeId id) const;
  bool may_have_number(double number) const;
  /// False when the graph lacks an op, an edge between two ops, or a number that the pattern needs.
  bool may_match(const Pattern& pattern) const;
  bool may_feed(const Pattern& pattern, const NodePattern& consumer,
                const std::vector<InputPattern>& inputs) const;

  Workspace& workspace_;
  /// These may list nodes that are gone or have another op by now.
  std::vector<NodeId> all_;
  std::unordered_map<const Op*, std::vector<NodeId>> by_op_;
  /// For each op, the ops that feed one of its nodes.
  std::unordered_map<const Op*, std::vector<const Op*>> producers_;
  /// The first element of each numeric constant. Made when a pattern first asks for a number.
  mutable std::optional<std::unordered_set<float>> numbers_;
  std::vector<NodeId> changed_;
  size_t indexed_ = 0;
  std::vector<NodeId> added_;
  /// For each rule, how much of `changed_` it has seen.
  std::vector<size_t> cursors_;
};

}  // namespace graft
