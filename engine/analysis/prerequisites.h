#pragma once

#include <map>
#include <vector>

#include "engine/analysis/effects.h"

namespace graft {

/// Something that must hold, or must have happened, before a node can run.
struct Prerequisite {
  enum class Kind : uint8_t {
    /// The predicate `node:port` has the value `side`.
    branch,
    /// `node` has run. It is a loop's or a branch's edge, or it stands for too many others to list.
    flow,
    /// `node` has run. It writes, or it reads what a later node may write. With a `port`, only output
    /// `port - 1` of a node that runs functions is there, after whichever effects it happens to need.
    effect,
  };
  Kind kind = Kind::branch;
  NodeId node = no_node;
  int port = 0;
  bool side = false;
  auto operator<=>(const Prerequisite&) const = default;
};

/// Sorted, without repeats.
using PrerequisiteSet = std::vector<Prerequisite>;

/// The set of these, which may come in any order and repeat.
PrerequisiteSet as_set(std::vector<Prerequisite> prerequisites);
PrerequisiteSet united(const PrerequisiteSet& a, const PrerequisiteSet& b);
PrerequisiteSet without(const PrerequisiteSet& a, const PrerequisiteSet& b);

/// What each edge of a graph carries besides a value: the branches and loop frames it lies in, and the side
/// effects it waits for. A rewrite that leaves every surviving node with the same prerequisites changes
/// neither what runs nor the order of effects.
///
/// A call, an If or a While is no single step: TensorFlow replaces it by the nodes of its functions. Those
/// wait for its control inputs, but each only for the arguments that it reads; and an output does not wait
/// for the function's effects, as a control edge from the node does.
class Prerequisites {
 public:
  /// `order` is topological.
  Prerequisites(const Graph& graph, Effects& effects, std::span<const NodeId> order);

  /// What a control edge from the node carries.
  const PrerequisiteSet& after(NodeId id) const;
  /// What a reader of the tensor gets: for a Switch, also its branch.
  PrerequisiteSet of(Port port) const;
  /// What the node's present inputs give it. Control inputs in `ignored`, which is sorted, do not count.
  PrerequisiteSet before(NodeId id, std::span<const NodeId> ignored = {}) const;
  /// The part of that which is sure to hold for all that the node does, so that no control input need give
  /// it.
  PrerequisiteSet assured(NodeId id, std::span<const NodeId> ignored = {}) const;
  /// Whether a reader of the tensor gets something that a control edge from its node does not carry.
  bool needs_anchor(Port port) const { return !without(of(port), after(port.node)).empty(); }
  bool runs_functions(NodeId id) const;
  /// How many loop frames lie around the node's outputs.
  int loop_depth(NodeId id) const { return id < entries_.size() ? entries_[id].loop_depth : 0; }
  /// Whether the node reads state that a later node may write.
  bool is_ordered_read(NodeId id) const { return id < entries_.size() && entries_[id].is_ordered_read; }

  /// For a node that is new or was rewired, once its inputs are up to date.
  void update(NodeId id);

 private:
  struct Entry {
    uint32_t set = 0;
    uint16_t loop_depth = 0;
    bool is_ordered_read = false;
    /// For a node that runs functions: whether it has effects, or its arguments come after some.
    bool orders_outputs = false;
  };

  PrerequisiteSet before_merge(NodeId id) const;
  PrerequisiteSet derive(NodeId id);
  uint16_t loop_depth_of(NodeId id) const;
  uint32_t intern(PrerequisiteSet set);

  const Graph& graph_;
  Effects& effects_;
  std::vector<Entry> entries_;
  std::map<PrerequisiteSet, uint32_t> numbers_;
  std::vector<const PrerequisiteSet*> sets_;
};

}  // namespace graft
