#pragma once

#include "engine/verify/steering/tally.h"
#include "engine/verify/trials/column_errors.h"
#include "engine/verify/trials/error_sizes.h"
#include "engine/verify/trials/side_by_side.h"

// Runs two models on the same inputs and compares what they give. A runner runs one model, side_by_side.h one
// trial of both, and this file a series of trials, which model_trials.h makes for two whole models unless
// structure.h finds them the same, and conclusions.h turns into a verdict. After the ordinary trials come
// runs that are steered at decisions. tolerance.h and explanation.h say how close is equal, and effort.h when
// to stop. A trial that proves nothing, because the original failed or gave only NaN, never counts as
// agreement.

namespace graft {

class CallRecorder;

/// The inputs of one entry point.
struct InputPlan {
  std::vector<InputSpec> specs;
  /// The user's values for the first trial: none, or one for each input, invalid where it is to be generated.
  Tensors given{};
  /// All that the inputs may be, where `specs` are narrower.
  std::vector<InputSpec> declared{};
};

struct TrialOptions {
  Tolerance tolerance{};
  uint64_t seed = 0;
  /// Taken in turn.
  std::span<const Style> styles;
  /// As many trials as fit the work, within these bounds.
  int least = 2;
  int most = 8;
  int64_t work = 0;
  /// After this many rounds in which nothing ran, whatever was tried, there are no more.
  int most_failed_rounds = 8;
  /// Whether each trial starts from another small layout, and not from the last that worked.
  bool varies_layout = false;
  /// Further trials, while an output has proved nothing yet or `wants_more` says so.
  int most_extra = 0;
  /// Whether a few of those are made however much they cost, also for an output that agreed but never varied.
  bool insists = true;
  std::function<bool(const SideBySide&)> wants_more{};
  /// Whether runs are steered at decisions, and how much work may go into those that the verdict does not
  /// need.
  bool steers = false;
  int64_t spare_work = 0;
  /// See `Decisions::Options`.
  int combinations = 0;
  DecisionFilter counts{};
  /// May be null.
  Effort* effort = nullptr;
  /// Whether `effort` is told of each run, and the outputs' relative errors are measured.
  bool reports = false;
  /// Told of each call. May be null.
  CallRecorder* recorder = nullptr;
};

/// What all trials showed of one output.
struct OutputTally {
  bool agreed = false;
  /// Whether it is the same computation on both sides.
  bool is_same = false;
  /// Whether it had other values in some trial than in the first.
  bool varied = false;
  /// Whether it exceeded the tolerance in a run of any kind, though only behind a last activation.
  bool exceeded = false;
  /// Until it has agreed, what came of it instead.
  OutputResult::Kind obstacle = OutputResult::Kind::failed;
  std::string reason{};
  double max_error = 0;
  /// Of the same runs as `max_error`, if the trials are those that are reported.
  ErrorSizes errors{};
  Tensor first_value{};
  /// Of the ordinary runs in which it agreed, where the tolerance is that of an approximation.
  ColumnErrors columns{};
};

/// Whether the output agreed, but never moved though it should have. Beside scores that move, a shape, a
/// class or a count may well stay put.
bool is_stuck(const OutputTally& tally, std::span<const OutputTally> of_entry);

struct TrialReport {
  int trials = 0;
  /// By entry point and output.
  std::vector<std::vector<OutputTally>> outputs{};
  /// The first, and the calls that show it. Without one, the calls since the models were last started afresh.
  std::optional<Difference> difference{};
  std::vector<ModelCall> calls{};
  /// Whether it shows only in another order of reads and writes.
  bool is_race = false;
  /// Whether the sides never differed in a single bit, the sign of zero aside.
  bool is_exact = true;
  /// How many ordinary runs were set aside as unstable, and why the last was.
  int unstable = 0;
  std::string instability{};
  /// The candidate's nodes, and those that the reference has too.
  int64_t nodes = 0;
  int64_t same_nodes = 0;
  /// Whether the models are the same computation throughout, once both are frozen.
  bool is_same = false;
  /// Whether there would have been more trials with `TrialOptions::insists`.
  bool did_not_insist = false;
  int64_t steered_runs = 0;
  DecisionTally decisions{};
  /// By label: the least and the greatest dimensions with which some output agreed.
  std::map<std::string, std::pair<Dims, Dims>> input_sizes{};
  Coverage reference_coverage{};
  Coverage candidate_coverage{};
};

/// Compares the models on generated inputs until they differ, trying other inputs where the reference fails.
/// There is one plan for each entry point. Fails if the reference does not take the user's values.
TrialReport run_trials(const ModelPair& pair, std::vector<InputPlan> plans, const TrialOptions& options);

}  // namespace graft
