#pragma once

#include <set>
#include <span>

#include "engine/freeze/state.h"

namespace graft {

/// The variables of the main graph that `keep_variables` matches, whether or not the renames have been made.
/// A pattern is searched for in their names, and only if none has it, in their checkpoint keys and "name:0".
class KeptVariables {
 public:
  KeptVariables(const Model& model, const FreezeOptions& options);

  bool has_any(std::span<const NodeId> nodes) const;
  const std::set<NodeId>& nodes() const { return nodes_; }
  const std::vector<std::string>& idle_patterns() const { return idle_patterns_; }

 private:
  std::set<NodeId> nodes_;
  std::vector<std::string> idle_patterns_;
};

/// Once the model is pruned: fails on a pattern that matches nothing, and on a result that cannot carry what
/// is kept. Notes what is.
void check_kept_variables(Freezing& work);

}  // namespace graft
