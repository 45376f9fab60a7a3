#pragma once

#include <map>
#include <vector>

#include "engine/graph/model.h"

namespace graft {

/// Gives Placeholders other shapes, all at once, since one may fit only beside another. Fails if a node that
/// the roots need is known not to take them.
void reshape_inputs(Model& model, const std::map<NodeId, Shape>& shapes, const std::vector<NodeId>& roots);

}  // namespace graft
