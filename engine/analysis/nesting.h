#pragma once

#include <vector>

#include "engine/graph/graph.h"

namespace graft {

/// How deep each node's outputs lie in TensorFlow 1 control flow.
class Nesting {
 public:
  explicit Nesting(const Graph& graph);

  bool in_loop(NodeId id) const { return id < depths_.size() && depths_[id].loops > 0; }
  /// Whether there are runs in which the node gives nothing, or gives something more than once.
  bool in_loop_or_branch(NodeId id) const { return id < depths_.size() && depths_[id].gates > 0; }

 private:
  struct Depth {
    int loops = 0;
    /// The Enters and Switches passed, and not yet left through an Exit or a Merge.
    int gates = 0;
  };
  /// Empty for a graph without control flow.
  std::vector<Depth> depths_;
};

}  // namespace graft
