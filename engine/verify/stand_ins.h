#pragma once

#include "engine/verify/trials/conclusions.h"

namespace graft {

using JudgeModels = std::function<Verdict(const ModelPair&, const std::vector<InputPlan>&)>;

/// Whether some output went unchecked because the interpreter lacks something.
bool met_unsupported(const TrialReport& report);

/// Judges the models with each node that has no kernel, and that both have unchanged, taken out: what it
/// reads must agree as outputs do, and what it gives is generated as inputs are.
Verdict judge_with_stand_ins(ModelPair pair, std::vector<InputPlan> plans, const JudgeModels& judge);

}  // namespace graft
