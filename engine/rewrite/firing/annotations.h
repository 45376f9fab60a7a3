#pragma once

#include <string>
#include <vector>

#include "engine/graph/model.h"

// Keeps what refers to nodes by name, or describes their outputs, true as nodes change.

namespace graft {

class Workspace;

/// The nodes that this one's `_class` attribute names.
std::vector<std::string> colocation_names(const Node& node);
/// Makes colocation follow a node to its new name, or with an empty one forget the node.
void redirect_colocation(Workspace& workspace, const std::string& from, const std::string& to);
void rename_in_collections(Model& model, const std::string& from, const std::string& to);

/// Removes `_output_shapes` from the node and from all that depends on it.
void drop_shape_annotations(Graph& graph, NodeId id);
/// Makes the signatures state the types and shapes that their tensors now have.
void restate_signatures(Workspace& workspace);

}  // namespace graft
