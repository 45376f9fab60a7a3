#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/graph/model.h"

namespace graft {

/// A fed tensor of the main graph.
struct OpenShape {
  Port port;
  /// What is declared. The solver chooses the rest, the rank included.
  Shape allowed;
  Dims wished;
  /// Valid if the caller has fixed it. Its shape is then the tensor's.
  Tensor value{};
};

/// A shape for each of `open`, such that the shape functions of all that `outputs` need accept them, and no
/// assertion on shapes fails. If it can be helped, no tensor on the way is empty, and the branches that may
/// be taken accept the shapes too. A wish is kept unless it conflicts with the model or with a wish that
/// counts more: long axes count most, and then the first axes. Nothing if a bounded search finds no shapes.
std::optional<std::vector<Dims>> solve_shapes(const Model& model, std::span<const OpenShape> open,
                                              std::span<const NodeId> outputs);

}  // namespace graft
