#pragma once

#include <map>
#include <set>
#include <string>

#include "engine/graph/journal.h"
#include "engine/graph/model.h"

// Copies of models for the verifier, in which it sees the decisions and the rounding inside defined ops.

namespace graft {

struct DefinitionExpansion {
  /// For each node that was added, by function and id, the node of the model that it is a part of.
  std::map<std::pair<std::string, NodeId>, NodeId> wholes;
  /// A sentence for each op of which a node had to stay as it is.
  std::set<std::string> gaps;
};

/// Puts ordinary nodes in the place of every defined op, in functions too. The node itself becomes an
/// Identity of their outputs, so all names and ids mean what they meant.
DefinitionExpansion expand_definitions(Model& model);

/// The names of the defined ops that are there, and of those that their definitions use.
std::set<std::string> definitions_in(const Model& model);
std::set<std::string> definitions_in(const Evidence& evidence);

}  // namespace graft
