#pragma once

#include <functional>
#include <map>
#include <set>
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
  /// These three are as in ShapeInference. The last gives the nodes that it forgot, and their consumers.
  void forget(NodeId id);
  void note_change(NodeId id);
  std::vector<NodeId> forget_dependents();

 private:
  void erase(NodeId id);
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
  /// Since dependents were last forgotten. But for these, a node is known only if its inputs are.
  std::vector<NodeId> changed_;
};

/// What functions give for what they are given.
class CallFacts {
 public:
  /// What to take for the dimensions that the model's inputs leave open.
  enum class OpenDims { unknown, one };

  explicit CallFacts(const Model& model, OpenDims open_dims = OpenDims::unknown)
      : model_(model), open_dims_(open_dims), instances_(std::in_place, model.functions) {}

  OpenDims open_dims() const { return open_dims_; }

  /// Of a call, a conditional or a While.
  FactsList outputs_of(const Node& node, FactsList inputs);
  /// The shapes that hold at every call of the function in the model.
  FactsList arguments_of(const Function& function);

  /// After an edit of a function, or with null of the main graph: forgets what it passes to its callees.
  void note(const Function* edited, const Changes& changes);
  /// After that, if the function may now give other results: forgets what its callers made of them.
  void forget_results(const Function& function);
  void forget_all();

 private:
  /// A node that calls a function. The caller is null in the main graph.
  struct Site {
    const Function* caller;
    NodeId id;
    bool operator<(const Site& other) const;
  };

  const Graph& graph_of(const Function* function) const {
    return function != nullptr ? function->body : model_.graph;
  }
  std::vector<std::string> callees_at(Site site) const;
  void add_site(Site site);
  const std::set<Site>& sites_of(const Function& function);
  void forget_below(const Function* caller, std::vector<NodeId> ids);
  void forget_arguments(std::vector<std::string> names);
  bool gives_known_results(const Function& function);
  FactsList results_of(const FunctionRef& reference, FactsList arguments);
  FactsList loop_invariants(const Node& node, FactsList variables);
  FactsList passed_by(const Function* caller, NodeId id, const Function& callee);

  const Model& model_;
  OpenDims open_dims_;
  std::optional<FunctionInstances> instances_;
  /// Whether a generic function was copied, to fill in its attributes.
  bool has_copies_ = false;
  /// By the name of the function.
  std::optional<std::map<std::string, std::set<Site>>> sites_;
  int depth_ = 0;
  /// Since arguments were last asked for, so that one function's do not use up the limit for the next.
  std::map<const Function*, size_t> calls_inferred_;
  /// Arguments and results of the calls so far.
  std::map<const Function*, std::vector<std::pair<FactsList, FactsList>>> known_calls_;
  std::map<const Function*, FactsList> known_arguments_;
  /// By calling function, null standing for the main graph.
  std::map<const Function*, GraphFacts> callers_;
};

}  // namespace graft
