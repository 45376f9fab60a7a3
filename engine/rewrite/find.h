#pragma once

#include <vector>

#include "engine/graph/model.h"
#include "engine/rewrite/matcher.h"
#include "engine/rewrite/pattern_match.h"
#include "engine/rules/rule.h"

namespace graft {

/// Hands over the first match at each of the roots for which the conditions hold.
void search_at(Workspace& workspace, const Rule& search, std::span<const NodeId> roots,
               const std::function<void(const Match&)>& take);

/// At most one match for each root, in topological order, the main graph first.
std::vector<PatternMatch> find_matches(Model& model, const Rule& search);

}  // namespace graft
