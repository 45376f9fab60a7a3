#pragma once

#include "engine/analysis/model_shapes.h"
#include "engine/verify/steering/ways.h"

namespace graft {

/// Bounds on a model's tensors that hold for every input, from which it may follow that a decision cannot
/// go some way: what a Relu gave is never below zero.
class Ranges {
 public:
  explicit Ranges(Model model) : model_(std::move(model)) {}

  /// For the node of this step, which may be from a model of the same nodes.
  bool rules_out(const Way& way, const TapedStep& step);

 private:
  struct Scope {
    const Graph& graph;
    ShapeInference* shapes;
    std::unordered_map<Port, Range> ranges{};
  };

  Scope& scope_of(std::string_view function);
  Range range_of(Scope& scope, Port port, int depth);
  Range range_from_op(Scope& scope, Port port, int depth);

  Model model_;
  ModelShapes shapes_{model_};
  std::map<std::string, Scope, std::less<>> scopes_;
};

}  // namespace graft
