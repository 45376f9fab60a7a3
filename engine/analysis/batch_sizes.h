#pragma once

#include <unordered_map>

#include "engine/analysis/shapes.h"

namespace graft {

inline bool has_dynamic_batch(const Shape& shape) { return shape.rank() > 0 && shape.dim(0) == unknown_dim; }

/// Which tensors of one graph have equal first dimensions on every run that succeeds, though only a run tells
/// the number. A node passes a size on if its shape function does. One that takes it from two inputs, as a
/// concatenation of columns does, shows those to be equal, provided that it runs whenever they do.
class BatchSizes {
 public:
  /// `function` is null for the main graph.
  BatchSizes(const Model& model, const Function* function, ShapeInference& shapes);

  /// The one tensor that stands for all those with as many rows as this one.
  Port first_like(Port port);

 private:
  /// For each output, the sizes that it takes from the node's inputs.
  std::vector<std::vector<Port>> sizes_taken(const Graph& graph, NodeId id, ShapeInference& shapes);

  /// A forest, whose roots have no entry.
  std::unordered_map<Port, Port> like_;
};

}  // namespace graft
