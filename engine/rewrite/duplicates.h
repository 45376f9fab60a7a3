#pragma once

#include <optional>

#include "engine/graph/graph.h"

namespace graft {

class Workspace;

/// Finds, by hashing, pure nodes that compute the same thing.
class Duplicates {
 public:
  explicit Duplicates(Workspace& workspace);

  /// The earliest such node, unless that is the node itself.
  std::optional<NodeId> find(NodeId id);

 private:
  Workspace& workspace_;
  /// An entry may be out of date, so each is checked when it is used.
  IdTable earliest_;
};

}  // namespace graft
