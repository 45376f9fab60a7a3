#pragma once

#include <vector>

#include "engine/analysis/shapes.h"

namespace graft {

/// A guess at how a graph without signatures is meant to be called.
struct LikelyEnds {
  std::vector<NodeId> inputs;
  std::vector<NodeId> outputs;
};

LikelyEnds likely_ends(const Model& model, ShapeInference& shapes);

}  // namespace graft
