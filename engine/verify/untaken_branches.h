#pragma once

#include "engine/verify/trials/trials.h"

namespace graft {

/// No trial says whether two models agree on a branch that none took, so there they must be the same
/// computation, all the way from their inputs. Names the nodes, of either model, for which that does not
/// hold.
std::vector<std::string> differences_on_untaken_branches(const ModelPair& pair, const TrialReport& report);

}  // namespace graft
