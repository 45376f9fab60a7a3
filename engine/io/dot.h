#pragma once

#include <string>

#include "engine/graph/graph.h"

namespace graft {

/// The graph for Graphviz.
std::string to_dot(const Graph& graph);
/// Only the nodes that `center` reaches in at most `depth` edges, upstream or downstream.
std::string to_dot(const Graph& graph, NodeId center, int64_t depth);

}  // namespace graft
