#pragma once

#include "engine/verify/trials/options.h"
#include "engine/verify/trials/trials.h"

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
  /// Gains the calls. May be null.
  UsedFeeds* used_feeds = verifying.used_feeds;
};

/// Makes no trial if the models are the same computation, unless the user gave feeds or a number of trials.
TrialReport run_model_trials(const ModelPair& pair, std::vector<InputPlan> plans,
                             const ModelTrialOptions& options);

/// Adds calls to the used feeds where the verdict's own would leave another runtime too little to go on:
/// there were none, a definition stood for a kernel, or the original may draw random numbers, which another
/// runtime draws otherwise. They have a budget of their own.
void add_extra_calls(const ModelPair& pair, std::vector<InputPlan> plans, const ModelTrialOptions& options,
                     const Verdict& verdict);

}  // namespace graft
