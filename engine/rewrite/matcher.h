#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/rewrite/expressions/value.h"
#include "engine/rewrite/workspace.h"
#include "engine/rules/rule.h"

namespace graft {

/// One way in which a pattern fits a graph.
struct Match {
  /// An input pattern, and the `count` inputs of a node from `slot` on that it stands for.
  struct Input {
    const InputPattern* pattern;
    NodeId node;
    size_t slot;
    size_t count;
  };

  const Pattern* pattern = nullptr;
  /// For each of the pattern's nodes.
  std::vector<NodeId> nodes;
  std::vector<Input> inputs;
  /// For each of the rule's names.
  std::vector<Value> bindings;
  /// The slots that are bound, in the order they were.
  std::vector<Slot> bound;
  /// Whether a number stood for a constant that is no scalar, and so may have broadcast its neighbour.
  bool may_broadcast = false;

  NodeId root() const { return nodes.back(); }
};

/// What stopped the attempt that got furthest.
struct Obstacle {
  /// How many nodes and inputs had matched by then.
  int progress = -1;
  std::string message;
  SourceSpan span;
  /// The graph's nodes that had matched, by the pattern text they matched.
  std::vector<std::pair<SourceSpan, NodeId>> matched;
};

/// Finds the matches of one rule's patterns, with full backtracking.
class Matcher {
 public:
  /// Gives true to end the search. Until then it must leave the graph as it found it.
  using Accept = std::function<bool(Match&)>;

  Matcher(Workspace& workspace, const Rule& rule, Accept accept, Obstacle* obstacle = nullptr);

  Matcher(const Matcher&) = delete;
  Matcher& operator=(const Matcher&) = delete;

  /// Offers each match at this root, and tells whether one was accepted.
  bool match_at(NodeId root);
  /// Must be told of every change to the graph between one search and the next.
  void note(const Changes& changes);

 private:
  using Goal = Match::Input;

  // Each of these goes on to the goals from `next`, and undoes its own work if they fail.
  bool solve(size_t next);
  bool match_node(size_t index, NodeId id, size_t next);
  bool match_inputs(const NodePattern& wanted, NodeId id, size_t next);
  bool match_producer(const InputPattern& wanted, Port port, size_t next);
  bool match_number(const InputPattern& wanted, Port port, size_t next);
  bool match_name(const InputPattern& wanted, Value value, size_t next);
  bool match_rest(const Goal& goal, size_t next);
  bool match_side_nodes(size_t next);
  bool match_among_consumers(size_t index, NodeId producer, size_t next);

  bool add_goals(const std::vector<InputPattern>& inputs, NodeId id, size_t first, size_t count);
  bool fits_constness(const InputPattern& wanted, Port input);
  bool match_attr(const Term& wanted, const Value& value);
  bool bind(Slot slot, Value value, const SourceSpan& span);
  void unbind_to(size_t count);
  /// A matched node that one of these inputs reads.
  NodeId matched_producer(const std::vector<InputPattern>& inputs) const;
  /// Gives false. The message is made only when someone asks for obstacles.
  template <typename Describe>
  bool stopped(const SourceSpan& span, const Describe& describe);

  Workspace& workspace_;
  const Graph& graph_;
  const Rule& rule_;
  Accept accept_;
  Obstacle* obstacle_;
  Match match_;
  /// Those from `goals_met_` on have yet to match.
  std::vector<Goal>& goals_ = match_.inputs;
  size_t goals_met_ = 0;
  /// For a node with many consumers, those that have the op of a side node, and perhaps others.
  std::unordered_map<NodeId, std::map<const NodePattern*, std::set<NodeId>>> side_nodes_;
};

}  // namespace graft
