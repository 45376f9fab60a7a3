#include <algorithm>

#include "engine/analysis/effects.h"
#include "engine/analysis/handles.h"
#include "engine/freeze/state.h"
#include "engine/graph/signatures.h"
#include "engine/graph/traversal.h"

namespace graft {

void find_dropped_writers(Freezing& work, const std::map<std::string, Signature>& all_signatures) {
  const Model& model = work.model;
  if (model.variables.empty()) return;
  Effects effects(model.functions);
  std::optional<ModelHandles> handles;
  for (const auto& [name, signature] : all_signatures) {
    if (model.signatures.contains(name)) continue;
    const std::vector<bool> runs = ancestors(model.graph, nodes_of(model.graph, signature.outputs));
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
