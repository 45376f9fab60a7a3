#include <algorithm>
#include <set>

#include "engine/analysis/handles.h"
#include "engine/freeze/state.h"
#include "engine/freeze/steps/prune.h"
#include "engine/freeze/steps/step.h"
#include "engine/graph/searches.h"

// Keras 3's recurrent layers advance the seed of their dropout masks on every call, even at inference, where
// nothing uses the masks. Left in, that write would keep every such model from being frozen.

namespace graft {
namespace {

bool is_keras_seed(const Node& node) {
  return node.is("VarHandleOp") && node.name.find("seed_generator_state") != std::string::npos;
}

/// The variable and all that its value flows into. Empty if that is more than computing its next value.
std::set<NodeId> idle_seed_nodes(const Graph& graph, const HandleGroup& group,
                                 const std::set<NodeId>& roots) {
  std::set<NodeId> accessors;
  for (const Access& access : group.accesses) {
    if (access.kind == Access::Kind::escape || !access.function.empty()) return {};
    accessors.insert(access.node);
  }
  const std::vector<bool> is_reached =
      data_descendants(graph, group.holders, [](NodeId /*id*/) { return true; });
  std::set<NodeId> reached;
  for (const NodeId id : graph.nodes()) {
    if (!is_reached[id]) continue;
    const Node& node = graph.node(id);
    const bool is_plain = node.op->effect == Effect::none && node.op->flow == Flow::none;
    if (roots.contains(id) || !(is_plain || is_keras_seed(node) || accessors.contains(id))) return {};
    reached.insert(id);
  }
  return reached;
}

}  // namespace

void drop_idle_seeds(Freezing& work) {
  Graph& graph = work.model.graph;
  const auto is_seed = [&](NodeId id) { return is_keras_seed(graph.node(id)); };
  if (std::ranges::none_of(graph.nodes(), is_seed)) return;
  const std::vector<NodeId> root_list = all_roots(work);
  const std::set<NodeId> roots(root_list.begin(), root_list.end());
  const ModelHandles handles(work.model);
  std::set<NodeId> idle;
  for (const HandleGroup& group : handles.main.groups) {
    if (std::ranges::all_of(group.holders, is_seed) && !group.holders.empty())
      idle.merge(idle_seed_nodes(graph, group, roots));
  }
  Step step(work.journal, StepKind::prune, graph);
  for (const NodeId id : idle) remove_keeping_order(graph, id);
  step.commit();
  prune_graph(work.model, root_list, work.journal);
}

}  // namespace graft
