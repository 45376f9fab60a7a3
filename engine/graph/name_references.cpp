#include "engine/graph/name_references.h"

#include <algorithm>

namespace graft {
namespace {

constexpr std::string_view colocation_prefix = "loc:@";

template <typename Saved>
void follow_keys(std::map<std::string, Saved>& by_node, const NewName& new_name) {
  std::map<std::string, Saved> followed;
  for (auto& [node, saved] : by_node) {
    if (const auto name = new_name(node)) followed.emplace(*name, std::move(saved));
  }
  by_node = std::move(followed);
}

void follow_tensors(std::vector<std::string>& tensors, const NewName& new_name) {
  for (std::string& tensor : tensors) tensor = follow_tensor(tensor, new_name);
}

void follow_signature(Signature& signature, const NewName& new_name) {
  for (auto* side : {&signature.inputs, &signature.outputs}) {
    for (auto& [key, entry] : *side) {
      entry.tensor = follow_tensor(entry.tensor, new_name);
      follow_tensors(entry.components, new_name);
    }
  }
}

}  // namespace

std::string follow_tensor(const std::string& tensor, const NewName& new_name) {
  const std::string node = parse_tensor_name(tensor).node;
  return new_name(node).value_or(node) + tensor.substr(node.size());
}

bool follow_colocation(Node& node, const NewName& new_name) {
  const AttrValue* groups = node.attrs.find("_class");
  if (groups == nullptr || groups->kind() != AttrValue::Kind::list) return false;
  AttrValue::List followed;
  for (const AttrValue& group : groups->list()) {
    if (group.kind() != AttrValue::Kind::text || !group.text().starts_with(colocation_prefix)) {
      followed.push_back(group);
    } else if (const auto name = new_name(group.text().substr(colocation_prefix.size()))) {
      followed.emplace_back(std::string(colocation_prefix) + *name);
    }
  }
  if (followed == groups->list()) return false;
  if (followed.empty()) return node.attrs.erase("_class");
  node.attrs.set("_class", std::move(followed));
  return true;
}

void follow_colocations(Graph& graph, const NewName& new_name) {
  for (const NodeId id : graph.nodes()) {
    if (graph.node(id).attrs.find("_class") == nullptr) continue;
    Node node = graph.node(id);
    if (follow_colocation(node, new_name)) graph.update(id, std::move(node));
  }
}

void follow_references(Model& model, const NewName& new_name) {
  const auto is_gone = [&](const std::string& tensor) { return !new_name(parse_tensor_name(tensor).node); };
  Boundary& boundary = model.boundary;
  for (auto* names : {&boundary.inputs, &boundary.outputs, &boundary.initializers, &boundary.kept})
    follow_tensors(*names, new_name);
  for (auto& [name, signature] : model.signatures) follow_signature(signature, new_name);
  follow_keys(model.variables, new_name);
  follow_keys(model.tables, new_name);
  std::erase_if(model.assets, [&](const Asset& asset) { return is_gone(asset.tensor); });
  for (Asset& asset : model.assets) asset.tensor = follow_tensor(asset.tensor, new_name);
  for (auto& [name, collection] : model.collections) {
    std::erase_if(collection.nodes, is_gone);
    follow_tensors(collection.nodes, new_name);
  }
  std::erase_if(model.collections, [](const auto& entry) {
    return entry.second.nodes.empty() && entry.second.carried_fields.empty();
  });
}

}  // namespace graft
