#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/graph/model.h"

namespace graft {

/// What nodes do besides computing their outputs, looking into the functions they call.
class Effects {
 public:
  explicit Effects(const FunctionLibrary& library) : library_(library) {}
  /// Also knows what the callers of a function do.
  explicit Effects(const Model& model) : library_(model.functions), main_(&model.graph) {}

  const FunctionLibrary& library() const { return library_; }
  Effect of(const Graph& graph, NodeId id);
  /// The most that any node in its body does.
  Effect of_function(const std::string& name);
  /// Whether the node's outputs follow from its inputs alone, so that it may be folded or merged.
  bool is_pure(const Graph& graph, NodeId id);
  /// By id: the writers, and all that they wait for. Whoever calls a function may write once it is over.
  std::vector<bool> before_writes(const Graph& graph);
  /// Whether an op may write into the buffer of one of the node's outputs.
  bool is_overwritten(const Graph& graph, NodeId id);
  /// Whether the node is a function's argument, for which some caller passes a tensor that follows an effect.
  bool follows_effect(const Graph& graph, NodeId id);
  /// After function bodies changed.
  void forget();

 private:
  /// By id, as the graph was when first seen.
  struct Buffers {
    std::vector<bool> of_references;
    std::vector<bool> overwritten;
  };

  const Buffers& buffers_in(const Graph& graph);
  bool reads_changing_buffer(const Graph& graph, NodeId id);
  void note_arguments_after_effects(const Graph& caller);

  const FunctionLibrary& library_;
  const Graph* main_ = nullptr;
  std::map<const Graph*, Buffers> buffers_;
  std::optional<bool> writes_in_place_;
  std::map<std::string, Effect> of_functions_;
  std::optional<std::set<std::pair<const Graph*, NodeId>>> arguments_after_effects_;
};

}  // namespace graft
