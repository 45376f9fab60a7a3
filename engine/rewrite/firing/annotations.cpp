#include "engine/rewrite/firing/annotations.h"

#include <algorithm>

#include "engine/graph/traversal.h"
#include "engine/rewrite/workspace.h"

namespace graft {
namespace {

constexpr std::string_view colocation_prefix = "loc:@";

void set_colocation(Graph& graph, NodeId id, const std::vector<std::string>& names) {
  AttrValue::List entries;
  for (const std::string& name : names) entries.emplace_back(std::string(colocation_prefix) + name);
  Node node = graph.node(id);
  node.attrs.erase("_class");
  if (!entries.empty()) node.attrs.set("_class", std::move(entries));
  graph.update(id, std::move(node));
}

}  // namespace

std::vector<std::string> colocation_names(const Node& node) {
  std::vector<std::string> names;
  const AttrValue* entries = node.attrs.find("_class");
  if (entries == nullptr || entries->kind() != AttrValue::Kind::list) return names;
  for (const AttrValue& entry : entries->list()) {
    if (entry.kind() != AttrValue::Kind::text || !entry.text().starts_with(colocation_prefix)) continue;
    names.push_back(entry.text().substr(colocation_prefix.size()));
  }
  return names;
}

void redirect_colocation(Workspace& workspace, const std::string& from, const std::string& to) {
  if (!workspace.has_colocation()) return;
  Graph& graph = workspace.graph();
  for (const NodeId id : std::vector(workspace.colocated_with(from))) {
    if (!graph.contains(id)) continue;
    std::vector<std::string> names = colocation_names(graph.node(id));
    if (std::erase(names, from) == 0) continue;
    if (!to.empty() && std::ranges::count(names, to) == 0) {
      names.push_back(to);
      workspace.colocated_with(to).push_back(id);
    }
    set_colocation(graph, id, names);
  }
}

void rename_in_collections(Model& model, const std::string& from, const std::string& to) {
  for (auto& [key, collection] : model.collections) {
    for (std::string& entry : collection.nodes) {
      if (entry.starts_with(from) && parse_tensor_name(entry).node == from) entry.replace(0, from.size(), to);
    }
  }
}

void drop_shape_annotations(Graph& graph, NodeId id) {
  const std::vector<bool> affected = descendants(graph, std::span(&id, 1));
  for (const NodeId other : graph.nodes()) {
    if (!affected[other] || graph.node(other).attrs.find("_output_shapes") == nullptr) continue;
    Node node = graph.node(other);
    node.attrs.erase("_output_shapes");
    graph.update(other, std::move(node));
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
