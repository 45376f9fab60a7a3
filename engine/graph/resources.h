#pragma once

#include <optional>
#include <string>

#include "engine/graph/model.h"

// Which nodes are one variable or table.

namespace graft {

/// Equal for the nodes that TensorFlow takes for one variable or table. Nothing for a node that shares with
/// no other, or declares neither.
std::optional<std::string> resource_identity(const Node& node);
/// Also for the kinds of resource that graft does not know, which share by their op and their `shared_name`.
bool declare_one_resource(const Node& a, const Node& b);
/// Whether each run of the node makes a new variable.
bool is_anonymous_variable(const Node& node);
/// Whether the input is the handle of a resource of any kind, or a reference that its node may write.
bool is_handle(const Graph& graph, Use use);
/// The variables and tables of the main graph that have saved values and that a function declares again, by
/// their shared name. They are needed though no edge says so.
std::vector<NodeId> saved_for_functions(const Model& model);
/// Gives all nodes of one variable or table what the checkpoint holds for any of them.
void share_saved_values(Model& model);

}  // namespace graft
