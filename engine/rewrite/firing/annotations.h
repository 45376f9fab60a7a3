#pragma once

#include <string>

#include "engine/graph/name_references.h"

// Keeps what refers to nodes by name, or describes their outputs, true as nodes change.

namespace graft {

class Workspace;

/// Makes colocation follow a node to its new name, or with an empty one forget the node.
void redirect_colocation(Workspace& workspace, const std::string& from, const std::string& to);

/// Makes the signatures state the types and shapes that their tensors now have.
void restate_signatures(Workspace& workspace);

}  // namespace graft
