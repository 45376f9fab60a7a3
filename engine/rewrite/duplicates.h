#pragma once

#include <optional>

#include "engine/graph/graph.h"

namespace graft {

class Workspace;

/// Of the op, the device and the attributes that say what the node computes.
uint64_t operation_hash(const Node& node);
/// Whether both apply the same operation to the same data and control inputs.
bool are_twins(const Graph& graph, NodeId a, NodeId b);

/// Finds, by hashing, pure nodes that compute the same thing.
class Twins {
 public:
  explicit Twins(Workspace& workspace);

  /// The earliest such node, unless that is the node itself.
  std::optional<NodeId> find(NodeId id);

 private:
  Workspace& workspace_;
  /// An entry may be out of date, so each is checked when it is used.
  IdTable earliest_;
};

}  // namespace graft
