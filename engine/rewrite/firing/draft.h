#pragma once

#include <string>
#include <utility>
#include <vector>

#include "engine/graph/by_node.h"
#include "engine/rewrite/matcher.h"

namespace graft {

/// A firing under way. A rule's statements add nodes to the graph and say here what those are to replace;
/// nothing reads them until the guarantees have been checked.
class Draft {
 public:
  /// A node whose outputs are replaced. With none, it is only bypassed.
  struct Target {
    NodeId node;
    /// By port; `Port{}` for an output that is not replaced.
    std::vector<Port> tensors{};
    /// The node stays, under its name.
    bool is_insertion = false;
  };

  struct Matched {
    NodeId node;
    /// The first that has the node.
    const Match* match;
    /// Whether the pattern asked for it by its op, which lets the rule remove one that is not pure.
    bool is_named = false;
  };
  /// A node that stays but computes something else.
  struct Edited {
    NodeId node;
    /// Those that its outputs had.
    std::vector<Shape> shapes;
  };

  /// There is one match, unless the rule has a `group`.
  Draft(Workspace& workspace, const Rule& rule, std::span<const Match> matches);

  /// What the pattern's names stand for in the replacement.
  std::vector<Value> bindings() const;

  /// Named after the root and its role there, on the root's device and in its cluster.
  NodeId add(Node node, std::span<const Port> inputs, std::string_view role);
  /// The value as a tensor of the graph. A bare number takes the type `like`.
  Port to_port(const Value& value, DType like, std::string_view role);
  /// `target = value`, or `target:port = value`. Gives what the name stands for afterwards.
  Value assign(Slot name, std::optional<int> port, const Value& value);
  Target& target(NodeId id);
  /// Gives a node that stays other attributes or another device.
  void edit(NodeId id, Node node);
  /// Before an action changes or removes the node, so that it can be shown as it was.
  void remember(NodeId id);

  /// Of a tensor that is about to be replaced, or whose node is about to be edited.
  Shape shape_before_change(Port port);
  /// Refuses to go on with a node that an action has removed.
  void check_present(NodeId id) const;

  const Node& root() const { return *root_; }
  bool is_new(NodeId id) const { return id >= first_new_; }
  std::vector<NodeId> new_nodes() const;
  bool is_matched(NodeId id) const { return matched.contains(id); }
  bool is_named(NodeId id) const { return is_matched(id) && matched.find(id)->is_named; }
  /// For a node that is in none, the first.
  const Match& match_of(NodeId id) const { return is_matched(id) ? *matched.find(id)->match : matches[0]; }
  /// Removes the new nodes that no target came to read. It ends the statements.
  void remove_unused_locals();
  /// Whether the replacement itself reads the node. Known once the statements have ended.
  bool is_reused(NodeId id) const { return reused_.contains(id); }
  /// Whether the statements so far did more than add nodes.
  bool has_changed_graph() const { return !remembered.empty() || has_removed_nodes; }
  bool changes_meaning() const { return rule.rewriter->numerics == Numerics::changes; }

  Workspace& workspace;
  Graph& graph;
  const Rule& rule;
  const std::span<const Match> matches;
  /// Each comes after those that it reads.
  ByNode<Matched, &Matched::node> matched;
  ByNode<Target, &Target::node> targets;
  ByNode<Excerpt::Entry, &Excerpt::Entry::id> remembered;
  ByNode<Edited, &Edited::node> edited;
  /// Nodes that may have lost their last consumer.
  std::vector<NodeId> released;
  /// Into nodes that were there before, and not yet checked for cycles.
  std::vector<std::pair<NodeId, NodeId>> new_edges;
  /// Old name and new name.
  std::vector<std::pair<std::string, std::string>> renamed;
  /// Those whose op, attributes or inputs the statements read.
  std::vector<NodeId> opened;
  /// Those that lost the shapes recorded in their bodies.
  std::vector<const Function*> unannotated_functions;
  bool has_removed_nodes = false;
  /// Whether some tensor now has another type or shape, as an input may, or any under `numerics: changes`.
  bool is_reshaped = false;
  /// Whether some tensor whose value was known, in whole or in part, may now have another.
  bool is_revalued = false;
  /// Whether an action changed so much that what was known about the graph must be found out again.
  bool is_restructured = false;

 private:
  bool is_list(Slot name) const { return rule.group && !rule.group->keeps_single(name); }
  /// One value for each match.
  Value::List items_for_matches(const Value& value) const;
  /// `among` are the matches in which the name stands for this tensor.
  void assign_in(std::span<const Match> among, Slot name, std::optional<int> port, const Value& value);
  void begin_changing_result(NodeId id);
  /// Only where the pattern has the name, since others may share the constant.
  void replace_constant(const Match& match, Slot name, Port replacement);

  NodeId first_new_;
  std::shared_ptr<const Node> root_;
  bool has_ended_statements_ = false;
  NodeSet reused_;
};

Excerpt::Entry entry_of(const Graph& graph, NodeId id);

}  // namespace graft
