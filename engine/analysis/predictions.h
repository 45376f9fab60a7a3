#pragma once

#include <vector>

#include "engine/graph/model.h"

// What a graph for training predicts. Its predictions are seldom sinks, since the loss reads them.
//
// A *layer* is a node where data meets a trained variable. Data that reaches no layer, but does reach the
// loss, is a *label*. The predictions are the last tensors after the layers that need no label, without the
// steps that only prepare them for the loss or for a summary.

namespace graft {

/// Whether the op computes a loss and nothing else.
bool is_loss_op(const Op& op);

/// `training` is, by id, what saves, trains or reports on the model. `objectives` are its gradients or else
/// its losses. Empty if nothing can be told.
std::vector<NodeId> find_predictions(const Model& model, const std::vector<bool>& training,
                                     const std::vector<NodeId>& objectives);

}  // namespace graft
