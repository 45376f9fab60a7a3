#pragma once

#include <vector>

#include "engine/graph/model.h"

// The inputs and outputs of a graph that does not say what they are.

namespace graft {

/// The nodes of the main graph that save or restore a checkpoint.
std::vector<NodeId> saver_nodes(const Model& model);
/// Those that a caller has to feed: neither defaults nor the paths of assets.
std::vector<NodeId> fed_placeholders(const Model& model);
/// The ends of the graph, without those that save, initialize or train it.
std::vector<NodeId> forward_sinks(const Model& model);
/// The predictions of a graph with a loss, or else those ends that are not left over from building it.
std::vector<NodeId> likely_outputs(const Model& model);
/// The default outputs: the likely ones of a graph that trains, and all the ends of any other. What looks
/// like a leftover there, such as a loop's final state, may be what its callers fetch.
std::vector<NodeId> inference_sinks(const Model& model);

/// What to suggest to a person.
struct LikelyEnds {
  /// The placeholders, and the readers of datasets and queues. In a graph for training, not the labels.
  std::vector<NodeId> inputs;
  /// The likely outputs that compute a value.
  std::vector<NodeId> outputs;
};
LikelyEnds likely_ends(const Model& model);

}  // namespace graft
