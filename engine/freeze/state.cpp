#include "engine/freeze/state.h"

#include <fmt/format.h>

#include "engine/base/vectors.h"
#include "engine/graph/resources.h"
#include "engine/graph/searches.h"
#include "engine/graph/signatures.h"

namespace graft {

NodeId Freezing::node_of(const std::string& tensor) const {
  return model.graph.node_named(parse_tensor_name(tensor).node);
}

std::vector<NodeId> Freezing::nodes_of(const std::vector<Endpoint>& endpoints) const {
  return mapped(endpoints, [&](const Endpoint& endpoint) { return node_of(endpoint.tensor); });
}

std::string label_of(const Endpoint& endpoint) {
  return endpoint.key.empty() ? endpoint.tensor : key_label(endpoint.key, endpoint.component);
}

std::vector<NodeId> serving_roots(const Freezing& work) {
  std::vector<NodeId> roots;
  for (const Entry& entry : work.entries) {
    for (const Endpoint& output : entry.outputs) roots.push_back(work.node_of(output.tensor));
  }
  for (const std::string& name : work.model.boundary.kept) roots.push_back(work.node_of(name));
  return roots;
}

std::vector<NodeId> initializer_roots(const Freezing& work) {
  return mapped(work.model.boundary.initializers,
                [&](const std::string& name) { return work.node_of(name); });
}

std::vector<NodeId> all_roots(const Freezing& work) {
  std::vector<NodeId> roots = serving_roots(work);
  for (const NodeId id : initializer_roots(work)) roots.push_back(id);
  for (const Entry& entry : work.entries) {
    for (const Endpoint& input : entry.inputs) roots.push_back(work.node_of(input.tensor));
  }
  std::ranges::copy(saved_for_functions(work.model), std::back_inserter(roots));
  roots.insert(roots.end(), work.updates.begin(), work.updates.end());
  if (!work.options.for_saved_model) return roots;
  for (const NodeId id : find_nodes_of(work.model.graph, mapped(work.model.assets, &Asset::tensor)))
    roots.push_back(id);
  return roots;
}

}  // namespace graft
