#pragma once

#include <vector>

#include "engine/graph/model.h"
#include "engine/rewrite/pattern_match.h"
#include "engine/rules/rule.h"

namespace graft {

/// At most one match for each root, in topological order, the main graph first.
std::vector<PatternMatch> find_matches(Model& model, const Rule& search);

}  // namespace graft
