#pragma once

#include <set>

#include "engine/verify/trials/runner.h"

namespace graft {

/// By function and id. The main graph's name is empty.
using NodePlaces = std::set<std::pair<std::string, NodeId>>;
/// The nodes that compute something for the model's outputs, but never ran.
NodePlaces idle_nodes(const Model& model, const Coverage& coverage);

}  // namespace graft
