#include "engine/analysis/nesting.h"

#include <algorithm>

#include "engine/graph/traversal.h"

namespace graft {

Nesting::Nesting(const Graph& graph) {
  const auto flow = [&](NodeId id) { return graph.node(id).op->flow; };
  if (std::ranges::all_of(graph.nodes(), [&](NodeId id) { return flow(id) == Flow::none; })) return;
  depths_.resize(graph.id_limit());
  for (const NodeId id : topological_order(graph)) {
    Depth depth;
    bool heads_loop = false;
    const auto include = [&](NodeId from, int gates_skipped) {
      depth = {std::max(depth.loops, depths_[from].loops),
               std::max(depth.gates, depths_[from].gates - gates_skipped)};
    };
    for (const Port input : graph.inputs(id)) {
      if (is_back_edge(graph, input.node, id)) {
        heads_loop = true;
      } else {
        include(input.node, 0);
      }
    }
    // A control edge from a Switch is live on both its sides.
    for (const NodeId control : graph.control_inputs(id)) include(control, flow(control) == Flow::switch_);
    if (flow(id) == Flow::enter) depth = {depth.loops + 1, depth.gates + 1};
    if (flow(id) == Flow::exit) depth = {depth.loops - 1, depth.gates - 2};
    if (flow(id) == Flow::switch_) ++depth.gates;
    if (flow(id) == Flow::merge && !heads_loop) --depth.gates;
    depths_[id] = {std::max(depth.loops, 0), std::max(depth.gates, depth.loops)};
  }
}

}  // namespace graft
