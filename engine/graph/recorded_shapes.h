#pragma once

#include <span>
#include <vector>

#include "engine/graph/model.h"

namespace graft {

/// Erases the shapes recorded below nodes of one graph, time after time, without going over the same nodes
/// again.
class RecordedShapes {
 public:
  /// The graph is one of the model's.
  RecordedShapes(Model& model, Graph& graph) : model_(model), graph_(graph) {}

  /// On these nodes, on all that depends on them, and in the functions that those run. Gives the functions
  /// whose bodies changed. It must not be undone.
  std::vector<const Function*> erase_from(std::span<const NodeId> roots);
  /// For each node that is new, or has other attributes or inputs, since the last erasing.
  void note_change(NodeId id);

 private:
  Model& model_;
  Graph& graph_;
  /// By id: whether nothing is recorded on the node, nor on any that depends on it.
  std::vector<bool> is_blank_;
};

}  // namespace graft
