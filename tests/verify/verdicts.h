#pragma once

#include <string>

#include "engine/verify/compare_models.h"

// Verdicts on graphs in rule notation.

namespace graft::testing {

/// The printed verdict. Both graphs may read `x`, a float32[?, 3].
std::string compared(const std::string& a, const std::string& b, const CompareModelsOptions& match = {},
                     const VerifyOptions& options = {});

/// An item of a pack's `rules`.
std::string rule_text(std::string_view id, std::string_view match, std::string_view replace,
                      std::string_view more = "");
/// The rules after the `default` pack.
std::string pack_text(const std::string& rules);

Verdict verdict_on(Model model, const std::string& rules, FreezeOptions freezing = {},
                   const VerifyOptions& options = {});
/// The graph may read `x`, a float32[?, 3].
Verdict verdict_on(const std::string& graph, const std::string& rules, const FreezeOptions& freezing = {});

}  // namespace graft::testing
