#pragma once

#include "engine/analysis/graph_facts.h"

namespace graft {

/// The floating-point operations of one run of the node, without those of the functions that it calls. A
/// multiply-add is two, and an unknown dimension counts as one. `facts` is called only for a node that
/// computes.
double flops_of(const Graph& graph, NodeId id, const std::function<GraphFacts&()>& facts);

/// An unknown dimension counts as one, and so does a tensor of unknown rank.
double assumed_elements(const Shape& shape);

}  // namespace graft
