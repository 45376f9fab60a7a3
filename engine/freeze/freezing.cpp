#include "engine/freeze/freezing.h"

#include <fmt/core.h>

namespace graft {

std::string label_of(const Terminal& terminal) {
  if (terminal.key.empty()) return terminal.tensor;
  return terminal.component ? fmt::format("{}/{}", terminal.key, *terminal.component) : terminal.key;
}

std::vector<NodeId> serving_roots(const Freezing& work) {
  std::vector<NodeId> roots;
  for (const Entry& entry : work.entries) {
    for (const Terminal& output : entry.outputs) roots.push_back(work.node_of(output.tensor));
  }
  for (const std::string& name : work.model.boundary.kept) roots.push_back(work.node_of(name));
  return roots;
}

std::vector<NodeId> initializer_roots(const Freezing& work) {
  std::vector<NodeId> roots;
  for (const std::string& name : work.model.boundary.initializers) roots.push_back(work.node_of(name));
  return roots;
}

std::vector<NodeId> all_roots(const Freezing& work) {
  std::vector<NodeId> roots = serving_roots(work);
  for (const NodeId id : initializer_roots(work)) roots.push_back(id);
  for (const Entry& entry : work.entries) {
    for (const Terminal& input : entry.inputs) roots.push_back(work.node_of(input.tensor));
  }
  for (const Asset& asset : work.model.assets) {
    const std::optional<NodeId> id = work.model.graph.find(parse_tensor_name(asset.tensor).node);
    if (id && work.options.for_saved_model) roots.push_back(*id);
  }
  return roots;
}

}  // namespace graft
