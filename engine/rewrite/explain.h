#pragma once

#include <string>

#include "engine/graph/model.h"
#include "engine/rewrite/driver.h"
#include "engine/rewrite/explanation.h"
#include "engine/rules/rule.h"

namespace graft {

/// Applies the rules to a frozen model, and reports on one of them at one node: as it fired, or else as
/// things stand in the result, or just before the node was removed. `rule_id` may leave out the pack,
/// and may be a former id.
RuleExplanation explain(const Model& frozen, const RuleSet& rules, const std::string& rule_id,
                        const std::string& node, const WhenStable& when_stable = {});

}  // namespace graft
