#include "engine/graph/gradients.h"

#include <algorithm>
#include <utility>

#include "engine/graph/calls.h"

namespace graft {

std::set<std::string> differentiated_functions(const Model& model) {
  if (model.functions.empty()) return {};
  std::vector<std::string> pending;
  const auto add_differentiated = [&](const Graph& graph) {
    for (const NodeId id : graph.nodes()) {
      if (graph.node(id).is("SymbolicGradient"))
        std::ranges::move(referenced_functions(graph.node(id)), std::back_inserter(pending));
    }
  };
  add_differentiated(model.graph);
  for (const auto& [name, function] : model.functions) add_differentiated(function.body);
  std::set<std::string> names;
  while (!pending.empty()) {
    for (const std::string& name : with_callees(std::exchange(pending, {}), model.functions)) {
      names.insert(name);
      const std::string& gradient = model.functions.at(name).gradient;
      if (!gradient.empty() && names.insert(gradient).second) pending.push_back(gradient);
    }
  }
  return names;
}

}  // namespace graft
