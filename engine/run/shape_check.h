#pragma once

#include <set>

#include "engine/analysis/model_shapes.h"
#include "engine/run/run.h"

namespace graft {

/// Compares the tensors of a run with what was inferred of them.
class ShapeChecker {
 public:
  explicit ShapeChecker(const Model& model) : model_(model) {}

  /// A RunObserver.
  void observe(const std::string& function, NodeId id, std::span<const Tensor> outputs);
  const RunReport::ShapeCheck& result() const { return result_; }

 private:
  const Model& model_;
  ModelShapes shapes_{model_};
  std::set<std::pair<std::string, Port>> contradicted_;
  RunReport::ShapeCheck result_;
};

}  // namespace graft
