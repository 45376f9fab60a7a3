#pragma once

#include <functional>
#include <map>
#include <string>
#include <unordered_set>

#include "engine/analysis/facts.h"
#include "engine/graph/model.h"
#include "engine/graph/postorder.h"
#include "engine/interpreter/instances.h"

namespace graft {

class CallFacts;

/// The facts of one graph's tensors, inferred when first asked for.
class GraphFacts {
 public:
  /// For the main graph.
  GraphFacts(const Model& model, CallFacts& calls);
  /// For a function's body. `arguments` is called when one is first needed.
  GraphFacts(const Model& model, CallFacts& calls, const Function& function,
             std::function<FactsList()> arguments);

  const TensorFacts& facts(Port port);
  FactsList input_facts(NodeId id);
  void forget(NodeId id);

 private:
  void infer_with_ancestors(NodeId root);
  /// Loops are first taken to keep what enters them, and widened until that is consistent.
  void settle_loops(const std::vector<NodeId>& order, const std::vector<NodeId>& loop_merges);
  FactsList infer(NodeId id);
  FactsList infer_by_op(NodeId id);
  FactsList infer_merge(NodeId id) const;
  FactsList completed(NodeId id, FactsList outputs) const;
  /// Unknown unless it has been inferred.
  const TensorFacts& known(Port port) const;
  bool has_reshaping_assignment();

  const Model& model_;
  const Graph& graph_;
  CallFacts& calls_;
  std::function<FactsList()> find_arguments_;
  std::optional<FactsList> arguments_;
  /// By name, since a rewrite may put another node in a fed one's place.
  std::unordered_set<std::string> fed_;
  std::optional<bool> has_reshaping_assignment_;
  Postorder postorder_;
  /// By node.
  std::vector<FactsList> outputs_;
};

/// What functions give for what they are given.
class CallFacts {
 public:
  /// What to take for the dimensions that the model's inputs leave open.
  enum class OpenDims { unknown, one };

  explicit CallFacts(const Model& model, OpenDims open_dims = OpenDims::unknown)
      : model_(model), open_dims_(open_dims), instances_(model.functions) {}

  OpenDims open_dims() const { return open_dims_; }

  /// Of a call, a conditional or a While.
  FactsList outputs_of(const Node& node, FactsList inputs);
  /// The shapes that hold at every call of the function in the model.
  FactsList arguments_of(const Function& function);

 private:
  /// A node that calls a function. The caller is null in the main graph.
  struct Site {
    const Function* caller;
    NodeId id;
  };

  const std::vector<Site>& sites_of(const Function& function);
  FactsList results_of(const FunctionRef& reference, FactsList arguments);
  FactsList loop_invariants(const Node& node, FactsList variables);
  FactsList passed_by(const Function* caller, NodeId id, const Function& callee);

  const Model& model_;
  OpenDims open_dims_;
  FunctionInstances instances_;
  /// By the name of the function, as the model was when they were first needed.
  std::optional<std::map<std::string, std::vector<Site>>> sites_;
  int depth_ = 0;
  /// Arguments and results of the calls so far.
  std::map<const Function*, std::vector<std::pair<FactsList, FactsList>>> known_calls_;
  std::map<const Function*, FactsList> known_arguments_;
  /// By calling function, null standing for the main graph.
  std::map<const Function*, GraphFacts> callers_;
};

}  // namespace graft
