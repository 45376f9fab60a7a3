#pragma once

#include "engine/verify/trials/trials.h"

namespace graft {

using RunTrials = std::function<TrialReport(const ModelPair&)>;

/// No trial says whether two models agree on a branch that none took. So its condition and its nodes must be
/// the same computation, from the inputs or from tensors on which the trials agree. Names the nodes, of
/// either model, for which that does not hold. `run` repeats the trials that gave `report`, with more
/// outputs.
std::vector<std::string> differences_on_untaken_branches(const ModelPair& pair, const TrialReport& report,
                                                         const RunTrials& run);

}  // namespace graft
