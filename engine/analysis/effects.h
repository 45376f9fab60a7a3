#pragma once

#include <map>
#include <string>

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
  const FunctionLibrary& library_;
  std::map<std::string, Effect> of_functions_;
};

}  // namespace graft
