#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/analysis/ways_to_run.h"
#include "engine/rewrite/firing/fire.h"

// Gathers the matches of a rule with `group`. Matches are one group if they have the same key, run in the
// same place, and do not depend on one another.

namespace graft {

/// In topological order.
using Group = std::vector<Match>;

struct NoGroup {
  std::string cause;
  SourceSpan span;
};

class GroupFinder {
 public:
  GroupFinder(Workspace& workspace, const Rule& rule) : workspace_(workspace), rule_(rule) {}

  /// Whether the pattern matches there, and the conditions hold.
  bool matches_at(NodeId root);
  /// Those that are large enough. The roots are in topological order. One that matches in several ways may be
  /// in several groups.
  std::vector<Group> groups_among(std::span<const NodeId> roots);
  /// What is left of a group, by its roots, after other firings. Should those have made one member depend on
  /// another, a firing that would close a cycle is refused, and the next round parts them.
  std::vector<Group> regroup(std::span<const NodeId> roots);
  /// Among all the matches in the graph.
  std::variant<Group, NoGroup> group_of(const Match& match);

 private:
  /// Nothing unless the conditions hold and the whole key is known.
  std::optional<Value> key_of(const Match& match);
  std::vector<Group> split_by_key(std::span<const NodeId> roots);
  std::vector<Group> split_by_place(Group matches);
  std::vector<Group> split_by_dependence(std::vector<Group> groups);
  /// Of matches that would replace the same tensor, the later ones wait for the next round.
  void drop_overlapping(Group& group) const;
  void drop_small(std::vector<Group>& groups) const;
  std::vector<Group> alike_among(std::span<const NodeId> roots);
  std::string difference_in_place(NodeId a, NodeId b);
  std::vector<bool> entry_points_of(NodeId id);
  /// The tensors that the replacement gives new values.
  std::vector<Port> results_of(const Match& match) const;

  Workspace& workspace_;
  const Rule& rule_;
  std::optional<WaysToRun> entry_points_;
};

/// Where the whole group is refused, it goes on without the matches that would be refused by themselves.
std::variant<Fired, Refusal> fire_group(Workspace& workspace, const Rule& rule, Group& group,
                                        const FiringOptions& options);

}  // namespace graft
