#pragma once

#include <cstdint>
#include <functional>

#include "engine/freeze/freeze.h"
#include "engine/verify/trials/options.h"
#include "engine/verify/trials/verdict.h"

// Verdicts. This file checks a rewrite: each firing by itself (firing_check.h, firing_sides.h), then the
// whole model, and names the first firing at fault (blame.h). compare_models.h checks any two models, once
// their inputs and outputs are paired (model_matching.h). Both get past ops without a kernel by stand_ins.h.
// Whatever was not checked must make the verdict `partial`, and be named.

namespace graft {

/// The model as it was after this many firings of rules.
using Replay = std::function<Model(int64_t rule_firings)>;

/// Compares `result` with the model as loaded, and checks each firing by itself. `frozen.model` is the
/// model before any rule, and the journal must keep its firings.
Verdict verify(const Frozen& frozen, const Model& result, const Journal& journal, const Replay& replay,
               const VerifyOptions& options);

}  // namespace graft
