#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "engine/analysis/shapes.h"

namespace graft {

class CallFacts;

/// The shapes in all the graphs of a model. What callers pass to each function is found once for all of them,
/// where a ShapeInference by itself would look through the whole model for each.
///
/// Throughout, a null function stands for the main graph.
class ModelShapes {
 public:
  /// The model must outlive this.
  explicit ModelShapes(const Model& model);
  ~ModelShapes();
  ModelShapes(const ModelShapes&) = delete;
  ModelShapes& operator=(const ModelShapes&) = delete;

  const Model& model() const { return model_; }
  /// Valid until something is forgotten.
  ShapeInference& of(const Function* function);
  /// Keeps nothing of the body, so it is as exact as can be after rewrites.
  ShapeInference afresh(const Function& function);

  /// Finds the arguments now. They may depend on the function's own results, so they must not be found from a
  /// body that is in the middle of an edit.
  void prepare_for_edit(const Function* function);
  /// After every edit. What was inferred of the consumers of the changed nodes stays, since it is still true.
  void note(const Function* function, const Changes& changes);
  /// As `ShapeInference::forget`.
  void forget(const Function* function, NodeId id);
  /// As `ShapeInference::forget_dependents`.
  void forget_dependents(const Function* function);
  /// After `note`, for an edit that changes what the graph computes. That reaches its callers and callees,
  /// even where it does not show in the graph itself: a call may know more of the arguments.
  void forget_other_graphs(const Function* function);
  /// After that, if it does show: a loop hands a function's results back to it.
  void recheck_arguments(const Function& function);
  /// For a function whose nodes changed in ways that were not noted.
  void forget_body(const Function& function);
  /// Drops what rewrites may have left more cautious than need be.
  void start_afresh(const Function* function);

 private:
  struct Scope {
    std::optional<std::vector<TensorFacts>> arguments;
    std::optional<ShapeInference> inference;
  };

  CallFacts& callers();
  const std::vector<TensorFacts>& arguments_of(const Function& function);

  const Model& model_;
  std::map<const Function*, Scope> scopes_;
  /// Asked only for arguments.
  std::unique_ptr<CallFacts> callers_;
  bool has_changed_ = false;
};

}  // namespace graft
