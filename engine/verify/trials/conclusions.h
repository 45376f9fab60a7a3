#pragma once

#include "engine/verify/trials/model_trials.h"
#include "engine/verify/trials/verdict.h"

// From what the trials of two models showed to a verdict.

namespace graft {

/// With its outputs, difference, reasons and a status that goes by those alone.
Verdict verdict_of(const TrialReport& report, std::span<const EntryPoint> entry_points,
                   const ModelTrialOptions& options);

/// Adds them to the verdict's basis. `sides` are what the user knows the two models as.
void count_decisions(const DecisionTally& decisions, const std::array<std::string, 2>& sides,
                     Verdict& verdict);
/// For the decisions that stayed unseen, and for a budget that ran out.
void note_unfinished_search(Verdict& verdict, const Effort& effort);

/// For the outputs that exceeded the tolerance behind their last activation. Part of `verdict_of`.
void note_excesses(const TrialReport& report, std::span<const EntryPoint> entry_points, Verdict& verdict);

/// For a report with unstable runs.
std::string describe_instability(const TrialReport& report);

/// Adds a reason, and takes back `equivalent`.
void note_gap(Verdict& verdict, std::string reason);

}  // namespace graft
