#include "engine/analysis/ways_to_run.h"

#include "engine/base/vectors.h"
#include "engine/graph/searches.h"
#include "engine/graph/signatures.h"
#include "engine/graph/traversal.h"

namespace graft {

WaysToRun::WaysToRun(const Model& model) {
  const Graph& graph = model.graph;
  needed_ = {ancestors(graph, find_nodes_of(graph, model.boundary.initializers)),
             ancestors(graph, find_nodes_of(graph, model.boundary.outputs))};
  for (const auto& [key, signature] : model.signatures)
    needed_.push_back(
        ancestors(graph, nodes_of(graph, signature.outputs), nodes_of(graph, signature.inputs)));
}

std::vector<bool> WaysToRun::that_run(NodeId id) const {
  return mapped(needed_, [&](const std::vector<bool>& nodes) { return id < nodes.size() && nodes[id]; });
}

}  // namespace graft
