#include "engine/rewrite/firing/annotations.h"

#include "engine/rewrite/workspace.h"

namespace graft {

void redirect_colocation(Workspace& workspace, const std::string& from, const std::string& to) {
  if (!workspace.has_colocation()) return;
  Graph& graph = workspace.graph();
  for (const NodeId id : std::vector(workspace.colocated_with(from))) {
    if (!graph.contains(id)) continue;
    Node node = graph.node(id);
    if (!follow_colocation(node, renaming(from, to))) continue;
    graph.update(id, std::move(node));
    if (!to.empty()) workspace.colocated_with(to).push_back(id);
  }
}

void restate_signatures(Workspace& workspace) {
  const Graph& graph = workspace.graph();
  for (auto& [key, signature] : workspace.model().signatures) {
    for (auto* tensors : {&signature.inputs, &signature.outputs}) {
      for (auto& [label, entry] : *tensors) {
        const TensorName name = parse_tensor_name(entry.tensor);
        const std::optional<NodeId> id = graph.find(name.node);
        if (!id || output_count(graph.node(*id)) == 0) continue;
        const TensorFacts& facts = workspace.shapes().facts({*id, name.port});
        if (facts.dtype != DType::invalid) entry.dtype = without_reference(facts.dtype);
        entry.shape = facts.shape;
      }
    }
  }
}

}  // namespace graft
