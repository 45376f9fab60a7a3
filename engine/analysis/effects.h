#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/graph/function.h"

namespace graft {

/// What nodes do besides computing their outputs, looking into the functions they call.
class Effects {
 public:
  explicit Effects(const FunctionLibrary& library) : library_(library) {}

  Effect of(const Graph& graph, NodeId id);
  /// The most that any node in its body does.
  Effect of_function(const std::string& name);
  /// Whether the node's outputs follow from its inputs alone, so that it may be folded or merged.
  bool is_pure(const Graph& graph, NodeId id);
  /// After function bodies changed.
  void forget() { of_functions_.clear(); }

 private:
  /// By id, as the graph was when first seen; empty when it writes no reference variable.
  const std::vector<bool>& aliases_in(const Graph& graph);
  bool reads_alias(const Graph& graph, NodeId id);

  const FunctionLibrary& library_;
  std::map<const Graph*, std::vector<bool>> aliases_;
  std::map<std::string, Effect> of_functions_;
};

}  // namespace graft
