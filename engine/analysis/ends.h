#pragma once

#include <vector>

#include "engine/analysis/shapes.h"

// The inputs and outputs of a graph that does not say what they are.

namespace graft {

/// The nodes of the main graph that save or restore a checkpoint.
std::vector<NodeId> saver_nodes(const Model& model);
/// Those that a caller has to feed: neither defaults nor the paths of assets.
std::vector<NodeId> fed_placeholders(const Model& model);
/// The ends of the graph, without those that save, initialize or train it. They are the default outputs.
std::vector<NodeId> inference_sinks(const Model& model);

/// What to suggest to a person.
struct LikelyEnds {
  std::vector<NodeId> inputs;
  /// The sinks that compute a value, and in a graph for training the tensors that its loss is reduced from.
  std::vector<NodeId> outputs;
};
LikelyEnds likely_ends(const Model& model, ShapeInference& shapes);

}  // namespace graft
