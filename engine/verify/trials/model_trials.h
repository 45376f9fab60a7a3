#pragma once

#include <set>

#include "engine/verify/trials/options.h"
#include "engine/verify/trials/trials.h"
#include "engine/verify/trials/verdict.h"

// Trials of two whole models, as both `verify` and `compare_models` run them.

namespace graft {

/// For each entry point, from the consumers in `guide`, where the inputs have their names on this side.
/// Fails on a feed that names no input, or does not fit it.
std::vector<InputPlan> plan_inputs(const Model& guide, std::span<const EntryPoint> entry_points,
                                   std::string Counterpart::* side, const Feeds& feeds);

/// The user's tolerance if there is one, else `standard`.
Tolerance chosen_tolerance(const VerifyOptions& options, const Tolerance& standard);

struct ModelTrialOptions {
  const VerifyOptions& verifying;
  Tolerance tolerance;
  Effort& effort;
  /// See TrialOptions.
  bool steers = false;
  bool insists = true;
  DecisionFilter counts{};
  /// The same pair with the reference frozen, whose structure is quicker to compare.
  const ModelPair* frozen = nullptr;
};

/// Makes no trial if the models are the same computation, unless the user gave feeds or a number of trials.
TrialReport run_model_trials(const ModelPair& pair, std::vector<InputPlan> plans,
                             const ModelTrialOptions& options);

/// With its outputs, difference, reasons and a status that goes by those alone.
Verdict verdict_of(const TrialReport& report, std::span<const EntryPoint> entry_points,
                   const ModelTrialOptions& options);

/// Adds them to the verdict's basis. `sides` are what the user knows the two models as.
void count_decisions(const DecisionTally& decisions, const std::array<std::string, 2>& sides,
                     Verdict& verdict);
/// For the decisions that stayed unseen, and for a budget that ran out.
void note_unfinished_search(Verdict& verdict, const Effort& effort);

/// For a report with unstable runs.
std::string describe_instability(const TrialReport& report);

/// Adds a reason, and takes back `equivalent`.
void note_gap(Verdict& verdict, std::string reason);

/// By function and id. The main graph's name is empty.
using NodePlaces = std::set<std::pair<std::string, NodeId>>;
/// The nodes that compute something for the model's outputs, but never ran.
NodePlaces idle_nodes(const Model& model, const Coverage& coverage);

}  // namespace graft
