#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>

#include "engine/graph/model.h"

// Everything in a model, apart from edges, that refers to a node by its name.

namespace graft {

/// What a node is called now; nothing if it is gone.
using NewName = std::function<std::optional<std::string>(const std::string&)>;

/// Rewrites the node's `_class`. False if that changes nothing.
bool follow_colocation(Node& node, const NewName& new_name);
/// The same for every node of a graph.
void follow_colocations(Graph& graph, const NewName& new_name);

/// For the boundary, the signatures, the assets, the collections and the checkpoint's entries. The last
/// three forget the nodes that are gone.
void follow_references(Model& model, const NewName& new_name);
/// The tensor under its node's new name, or as it is if that is gone.
std::string follow_tensor(const std::string& tensor, const NewName& new_name);

}  // namespace graft
