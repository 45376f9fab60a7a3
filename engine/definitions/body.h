#pragma once

#include <set>

#include "engine/definitions/definition.h"
#include "engine/graph/graph.h"

namespace graft {

/// A definition as ordinary nodes, for the types and attributes of one node.
struct DefinitionBody {
  /// Each node was added after those that it reads. Some may be of other defined ops.
  Graph graph;
  /// A Placeholder for each input of the node.
  std::vector<NodeId> inputs{};
  std::vector<Port> outputs{};
  /// The op's attributes that the definition neither reads nor says to ignore.
  std::set<std::string> unread_attrs{};
};

/// Fails, at the place in the pack, where the statements do not suit the node. Its op's outputs do not
/// matter, so this also serves to find them.
DefinitionBody build_body(const Definition& definition, const Node& node);

/// Fails unless the body gives as many outputs as the node has, and of its types.
void check_outputs(const DefinitionBody& body, const Node& node);

/// Both, for a node of a model. Throws Unsupported where the definition says nothing of such a node.
DefinitionBody body_of(const Definition& definition, const Node& node);

}  // namespace graft
