#pragma once

#include <span>
#include <vector>

#include "engine/graph/model.h"
#include "engine/interpreter/instances.h"

namespace graft {

/// What some outputs of a model need, as one list without cycles: a call is replaced by its function, a
/// conditional by all its branches, and a loop by its first iteration. Tensors are numbered.
struct FlatGraph {
  struct Step {
    enum class Kind {
      /// Runs `node`.
      op,
      /// Gives a tensor from outside.
      feed,
      /// Starts a function. With an input, only if that has the value `branch`.
      entry,
      /// Gives whichever of its inputs is there.
      merge,
      /// Gives a loop's variable, from its values before and after the first iteration.
      loop_result,
    };

    Kind kind;
    const Node* node;
    std::vector<size_t> inputs{};
    /// Tensors that must be there, though they are not read.
    std::vector<size_t> controls{};
    size_t output_count = 0;
    int64_t branch = 0;
    size_t first_output = 0;

    /// A tensor without a value, for control edges.
    size_t done() const { return first_output + output_count; }
  };

  /// The first steps are the feeds, in the order of `fed`. The model must outlive this.
  FlatGraph(const Model& model, std::span<const Port> fed, std::span<const NodeId> outputs);
  FlatGraph(const FlatGraph&) = delete;
  FlatGraph& operator=(const FlatGraph&) = delete;

  /// Each after those that it reads.
  std::vector<Step> steps;
  /// By tensor: the step that gives it.
  std::vector<size_t> producers;
  /// Owns the nodes of generic functions.
  FunctionInstances instances;
};

}  // namespace graft
