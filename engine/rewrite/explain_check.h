#pragma once

#include "engine/rewrite/checks.h"
#include "engine/rewrite/explanation.h"

namespace graft {

/// Why a check does or does not fail at a node of a rewrite's result; where it fails, it is said to fire.
/// `journal` is that rewrite's, with its firings.
RuleExplanation explain_check(Model result, const Journal& journal, const std::shared_ptr<const Check>& check,
                              const std::string& node);

}  // namespace graft
