#pragma once

#include <map>
#include <memory>
#include <vector>

#include "engine/graph/model.h"

// Which tensors lie in memory that is written in place: a reference variable's, or the input of an op such as
// InplaceAdd. What such a tensor holds depends on when it is read.

namespace graft {

/// Whether the node's outputs may lie in the buffer of an input.
bool may_share_buffer(const Node& node);

/// By graph and id: an op that may write in place into an output of the node, or null. Empty if the model has
/// no such op.
using Overwriters = std::map<const Graph*, std::vector<std::shared_ptr<const Node>>>;
Overwriters find_overwriters(const Model& model);

/// By id: the nodes whose outputs may lie in a reference variable. Empty if the graph writes none.
std::vector<bool> reference_aliases(const Graph& graph);

}  // namespace graft
