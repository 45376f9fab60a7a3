#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "engine/graph/model.h"
#include "engine/interpreter/kernel.h"

// Facts about a model: shapes and small values (this file, model_shapes.h), side effects (effects.h), the
// branches and effects that a node waits for (prerequisites.h, nesting.h), where handles flow (handles.h),
// which fed shapes a model rejects (shape_check.h), and a bare graph's inputs and outputs (ends.h). Only
// `add_output_shapes` changes the model. Rewrites rely on these facts, so in doubt the answer is "unknown",
// or the worst case.

namespace graft {

/// Infers dtypes, shapes and small values on demand, and remembers them. It says only what holds on every
/// run that succeeds: of a fed node, nothing but its type and shape.
class ShapeInference {
 public:
  /// For the main graph, or with `function` for that function's body. Both must outlive this. Of a
  /// function's arguments it knows the shapes that all its callers pass.
  explicit ShapeInference(const Model& model, const Function* function = nullptr);
  /// For a function whose arguments the caller knows. They are asked for when one is first needed.
  ShapeInference(const Model& model, const Function& function,
                 std::function<std::vector<TensorFacts>()> arguments);
  ~ShapeInference();

  /// Valid until something is forgotten. The graph may have grown since the last call.
  const TensorFacts& facts(Port port);
  const Shape& shape(Port port) { return facts(port).shape; }

  /// After a node or its inputs changed. What was inferred of its consumers stays.
  void forget(NodeId id);
  void forget_all();
  /// For a node that is new, or that reads other tensors but computes the same. Nothing is forgotten yet.
  void note_change(NodeId id);
  /// Forgets the nodes given to `forget` and `note_change` so far, and all that depends on them.
  void forget_dependents();

 private:
  struct Implementation;
  std::unique_ptr<Implementation> implementation_;
};

/// Writes what is inferred into the `_output_shapes` of the main graph's nodes.
void add_output_shapes(Model& model);

}  // namespace graft
