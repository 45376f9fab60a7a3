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

TrialReport run_model_trials(const ModelPair& pair, std::vector<InputPlan> plans, const Tolerance& tolerance,
                             const VerifyOptions& options);

/// With its outputs, difference, reasons and a status that goes by those alone.
Verdict verdict_of(const TrialReport& report, std::span<const EntryPoint> entry_points, uint64_t seed);

/// For a report with unstable runs.
std::string describe_instability(const TrialReport& report);

/// Adds a reason, and takes back `equivalent`.
void note_gap(Verdict& verdict, std::string reason);

/// By function and id. The main graph's name is empty.
using NodePlaces = std::set<std::pair<std::string, NodeId>>;
/// The nodes that compute something for the model's outputs, but never ran.
NodePlaces idle_nodes(const Model& model, const Coverage& coverage);

}  // namespace graft
