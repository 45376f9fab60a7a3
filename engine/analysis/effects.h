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
  explicit Effects(const Model& model) : library_(model.functions), model_(&model) {}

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
  /// Whether the node is a function's argument, for which a caller or a loop passes a tensor that follows an
  /// effect.
  bool follows_effect(const Graph& graph, NodeId id);
  /// After function bodies changed.
  void forget();
  /// After a function's body was copied into a graph.
  void forget_overwritten();

 private:
  /// Each is by id, as the graph was when first seen, and may be empty.
  const std::vector<bool>& references_in(const Graph& graph);
  const std::vector<bool>& overwritten_in(const Graph& graph);
  void find_overwritten();
  bool reads_changing_buffer(const Graph& graph, NodeId id);
  void note_arguments_after_effects(const Graph& caller);

  const FunctionLibrary& library_;
  const Model* model_ = nullptr;
  std::map<const Graph*, std::vector<bool>> references_;
  std::optional<std::map<const Graph*, std::vector<bool>>> overwritten_;
  std::map<std::string, Effect> of_functions_;
  std::optional<std::set<std::pair<const Graph*, NodeId>>> arguments_after_effects_;
};

}  // namespace graft
