#pragma once

#include "engine/verify/inputs/inputs.h"

// Chooses the open dimensions of a model's inputs by what lies downstream.

namespace graft {

/// A model, and the tensors by which it is called.
struct CalledModel {
  const Model& model;
  /// One for each input; `Port{}` for one that this model lacks.
  std::vector<Port> inputs;
  std::vector<NodeId> outputs;
};

/// A copy whose Placeholders have the shapes of the specs, or are constants where those have a value.
Model as_specified(const CalledModel& called, std::span<const InputSpec> specs);

/// Sets each spec's `roomy_size`: the least at which strides and pooling leave every tensor of the model a
/// few elements on each axis that grows with the inputs.
void find_roomy_sizes(const CalledModel& called, std::span<InputSpec> specs);

/// Inputs whose shapes the model takes, and that are as near to these as can be. Those that change shape are
/// drawn anew. Nothing if no shape needs to change, or none was found.
std::optional<Tensors> with_fitting_shapes(const CalledModel& called, std::span<const InputSpec> specs,
                                           Tensors inputs, Style style, Random& random);

}  // namespace graft
