#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/graph/graph.h"

namespace graft {

/// Whether the verdict needs this node's ways, if only one side has it.
using DecisionFilter = std::function<bool(const std::string& function, NodeId id)>;

/// Of the decisions that only one side has.
struct DecisionTally {
  struct Unseen {
    /// 0 for the reference.
    size_t side;
    /// "'cap' (Minimum) was never above 500".
    std::string text;
  };

  /// Those that went every way, and those that went every way that they can.
  int64_t seen = 0;
  int64_t limited = 0;
  std::vector<Unseen> unseen{};
  /// Why the search may have missed others; empty if it has not.
  std::string gap{};

  bool empty() const { return seen == 0 && limited == 0 && unseen.empty() && gap.empty(); }
};

}  // namespace graft
