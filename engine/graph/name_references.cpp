#include "engine/graph/name_references.h"

#include <algorithm>

#include "engine/graph/recorded_shapes.h"

namespace graft {
namespace {

constexpr std::string_view colocation_prefix = "loc:@";

const AttrValue::List& colocation_groups(const Node& node) {
  static const AttrValue::List none;
  const AttrValue* groups = node.attrs.find(colocation_attr);
  return groups != nullptr && groups->kind() == AttrValue::Kind::list ? groups->list() : none;
}

std::optional<std::string> node_in_group(const AttrValue& group) {
  if (group.kind() != AttrValue::Kind::text || !group.text().starts_with(colocation_prefix))
    return std::nullopt;
  return group.text().substr(colocation_prefix.size());
}

bool is_gone(const std::string& tensor, const NewName& new_name) {
  return !new_name(parse_tensor_name(tensor).node);
}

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

std::vector<std::string> colocation_names(const Node& node) {
  std::vector<std::string> names;
  for (const AttrValue& group : colocation_groups(node)) {
    if (std::optional<std::string> name = node_in_group(group)) names.push_back(std::move(*name));
  }
  return names;
}

bool follow_colocation(Node& node, const NewName& new_name) {
  AttrValue::List followed;
  for (AttrValue group : colocation_groups(node)) {
    if (const std::optional<std::string> old_name = node_in_group(group)) {
      const std::optional<std::string> name = new_name(*old_name);
      if (!name) continue;
      group = std::string(colocation_prefix) + *name;
    }
    if (std::ranges::count(followed, group) == 0) followed.push_back(std::move(group));
  }
  if (followed == colocation_groups(node)) return false;
  if (followed.empty()) return node.attrs.erase(colocation_attr);
  node.attrs.set(colocation_attr, std::move(followed));
  return true;
}

void follow_colocations(Graph& graph, const NewName& new_name) {
  for (const NodeId id : graph.nodes()) {
    if (graph.node(id).attrs.find(colocation_attr) == nullptr) continue;
    Node node = graph.node(id);
    if (follow_colocation(node, new_name)) graph.update(id, std::move(node));
  }
}

CollectionKind collection_kind(std::string_view key) {
  using enum CollectionKind;
  static const std::map<std::string_view, CollectionKind> kinds{{"variables", variables},
                                                                {"trainable_variables", variables},
                                                                {"local_variables", variables},
                                                                {"model_variables", variables},
                                                                {"metric_variables", variables},
                                                                {"global_step", variables},
                                                                {"moving_average_variables", variables},
                                                                {"trainable_resource_variables", variables},
                                                                {"cond_context", for_training},
                                                                {"while_context", for_training},
                                                                {"queue_runners", for_training},
                                                                {"savers", for_training},
                                                                {"saveable_objects", for_saver}};
  const auto found = kinds.find(key);
  return found == kinds.end() ? other : found->second;
}

void follow_references(Model& model, const NewName& new_name) {
  Boundary& boundary = model.boundary;
  for (auto* names : {&boundary.inputs, &boundary.outputs, &boundary.initializers, &boundary.kept})
    follow_tensors(*names, new_name);
  for (auto& [name, signature] : model.signatures) follow_signature(signature, new_name);
  follow_keys(model.variables, new_name);
  follow_keys(model.tables, new_name);
  std::erase_if(model.assets, [&](const Asset& asset) { return is_gone(asset.tensor, new_name); });
  for (Asset& asset : model.assets) asset.tensor = follow_tensor(asset.tensor, new_name);
  follow_collections(model, new_name);
  std::erase_if(model.collections, [](const auto& entry) {
    return entry.second.nodes.empty() && entry.second.carried_fields.empty();
  });
}

void follow_collections(Model& model, const NewName& new_name) {
  for (auto& [name, collection] : model.collections) {
    std::erase_if(collection.nodes, [&](const std::string& tensor) { return is_gone(tensor, new_name); });
    follow_tensors(collection.nodes, new_name);
  }
}

void forget_recorded_shapes(Model& model, Graph& graph, NodeId id) {
  RecordedShapes(model, graph).erase_from(std::span(&id, 1));
}

}  // namespace graft
