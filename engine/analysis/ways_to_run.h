#pragma once

#include <vector>

#include "engine/graph/model.h"

namespace graft {

/// Which nodes of the main graph run for the initializers, for the outputs, and for each signature.
class WaysToRun {
 public:
  explicit WaysToRun(const Model& model);

  /// For each way, whether it runs the node.
  std::vector<bool> that_run(NodeId id) const;

 private:
  /// For each way, by id.
  std::vector<std::vector<bool>> needed_;
};

}  // namespace graft
