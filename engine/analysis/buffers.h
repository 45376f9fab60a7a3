#pragma once

#include <vector>

#include "engine/graph/model.h"

// Which tensors lie in memory that is written in place: a reference variable's, or the input of an op such as
// InplaceAdd. What such a tensor holds depends on when it is read.

namespace graft {

/// Whether the node's outputs may lie in the buffer of an input.
bool may_share_buffer(const Node& node);

/// Whether the graph or a function has an op that writes into its input.
bool writes_in_place(const Graph& graph, const FunctionLibrary& library);

/// By id: the nodes in whose outputs an op may write in place, for a model in which some op does. Such ops
/// are rare, so they are not followed across calls: all that a function takes or gives counts.
std::vector<bool> overwritten_nodes(const Graph& graph, const FunctionLibrary& library);

/// By id: the nodes whose outputs may lie in a reference variable. Empty if the graph writes none.
std::vector<bool> reference_aliases(const Graph& graph);

}  // namespace graft
