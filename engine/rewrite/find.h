#pragma once

#include <vector>

#include "engine/graph/model.h"
#include "engine/rewrite/matcher.h"
#include "engine/rewrite/pattern_match.h"
#include "engine/rules/rule.h"

namespace graft {

/// A match with no false condition, but with one that is unknown or cannot be evaluated.
struct OpenCondition {
  NodeId root;
  const Term* term;
  /// What follows the term in a sentence, such as "is not known".
  std::string reason;
};

/// Hands over the first match at each of the roots for which the conditions hold. `open`, unless null, gets
/// an entry for each other root at which they might.
void search_at(Workspace& workspace, const Rule& search, std::span<const NodeId> roots,
               const std::function<void(const Match&)>& take, std::vector<OpenCondition>* open = nullptr);

/// At most one match for each root, in topological order, the main graph first.
std::vector<PatternMatch> find_matches(Model& model, const Rule& search);

}  // namespace graft
