#pragma once

#include <functional>
#include <optional>
#include <string>

#include "engine/graph/model.h"

// Everything in a model, apart from edges, that refers to a node by its name or describes its outputs.

namespace graft {

constexpr std::string_view colocation_attr = "_class";
constexpr std::string_view output_shapes_attr = "_output_shapes";
/// Whether the attribute says something of a node in its place in a graph, and so holds for no other node.
inline bool is_annotation(std::string_view attr) {
  return attr == colocation_attr || attr == output_shapes_attr;
}

/// What a node is called now; nothing if it is gone.
using NewName = std::function<std::optional<std::string>(const std::string&)>;

/// For one node that has a new name, or with an empty one is gone.
inline NewName renaming(const std::string& from, const std::string& to) {
  return [=](const std::string& name) {
    return name != from ? std::optional(name) : to.empty() ? std::nullopt : std::optional(to);
  };
}

/// The nodes that this one's `_class` names.
std::vector<std::string> colocation_names(const Node& node);
/// Rewrites the node's `_class`. False if that changes nothing.
bool follow_colocation(Node& node, const NewName& new_name);
/// The same for every node of a graph.
void follow_colocations(Graph& graph, const NewName& new_name);

/// What TensorFlow's Python makes of a collection when it loads a model.
enum class CollectionKind {
  other,
  /// Each entry is a message that names a variable's nodes.
  variables,
  /// The same for other nodes, which graft only carries and so cannot keep true.
  for_training,
  /// What a saver is made of, if the model has none.
  for_saver,
};
CollectionKind collection_kind(std::string_view key);

/// For the boundary, the signatures, the assets, the collections and the checkpoint's entries. The last
/// three forget the nodes that are gone.
void follow_references(Model& model, const NewName& new_name);
/// For the collections alone.
void follow_collections(Model& model, const NewName& new_name);
/// The tensor under its node's new name, or as it is if that is gone.
std::string follow_tensor(const std::string& tensor, const NewName& new_name);

/// Forgets the shapes recorded on a node of one of the model's graphs, on all that depends on it, and in the
/// functions that those run.
void forget_recorded_shapes(Model& model, Graph& graph, NodeId id);

}  // namespace graft
