#include <algorithm>

#include "engine/analysis/effects.h"
#include "engine/analysis/handles.h"
#include "engine/freeze/state.h"
#include "engine/graph/traversal.h"

namespace graft {
namespace {

/// By id: what the signature's outputs run.
std::vector<bool> run_by(const Graph& graph, const Signature& signature) {
  std::vector<NodeId> roots;
  for (const auto& [key, output] : signature.outputs) {
    if (const auto id = graph.find(parse_tensor_name(output.tensor).node)) roots.push_back(*id);
  }
  return ancestors(graph, roots);
}

}  // namespace

void find_dropped_writers(Freezing& work, const std::map<std::string, Signature>& all_signatures) {
  const Model& model = work.model;
  if (model.variables.empty()) return;
  Effects effects(model.functions);
  std::optional<ModelHandles> handles;
  for (const auto& [name, signature] : all_signatures) {
    if (model.signatures.contains(name)) continue;
    const std::vector<bool> runs = run_by(model.graph, signature);
    const auto has_effect = [&](NodeId id) {
      return runs[id] && effects.of(model.graph, id) == Effect::write;
    };
    if (std::ranges::none_of(model.graph.nodes(), has_effect)) continue;
    if (!handles) handles.emplace(model);
    const auto writes = [&](const Access& access) {
      return runs[access.node] && access.kind != Access::Kind::read;
    };
    for (const HandleGroup& group : handles->main.groups) {
      if (std::ranges::none_of(group.accesses, writes)) continue;
      for (const NodeId id : group.holders) work.dropped_writers.emplace(model.graph.name(id), name);
    }
  }
}

}  // namespace graft
