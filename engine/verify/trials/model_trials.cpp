#include "engine/verify/trials/model_trials.h"

#include <algorithm>
#include <array>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/graph/signatures.h"
#include "engine/tensor/convert.h"
#include "engine/verify/trials/call_recorder.h"
#include "engine/verify/trials/idle_nodes.h"
#include "engine/verify/trials/orders.h"
#include "engine/verify/trials/structure.h"

namespace graft {
namespace {

/// Numbers take the input's type where that loses nothing but a float's last digits.
Tensor fitted_feed(const Tensor& value, const InputSpec& spec) {
  Tensor fitted = value;
  const auto is_number = [](DType dtype) { return is_integer(dtype) || is_floating(dtype); };
  if (is_number(value.dtype()) && is_number(spec.dtype)) {
    const Tensor converted = cast(value, spec.dtype);
    if (is_floating(spec.dtype) || identical(cast(converted, value.dtype()), value)) fitted = converted;
  }
  if (fitted.dtype() != spec.dtype || !spec.shape.is_compatible_with(fitted.dims())) {
    fail("input '{}' takes {}, but the feed is {}", spec.label, describe_type(spec.dtype, spec.shape),
         describe_type(value));
  }
  return fitted;
}

bool names_input(const std::string& key, const Counterpart& input) {
  const auto is_tensor = [&](const std::string& name) {
    return !name.empty() && (name == key || name + ":0" == key || name == key + ":0");
  };
  return spells_label(key, input.label) || is_tensor(input.result) || is_tensor(input.reference);
}

void give_feeds(const Feeds& feeds, std::span<const EntryPoint> entry_points, std::vector<InputPlan>& plans) {
  for (const auto& [key, value] : feeds) {
    std::vector<std::string> labels;
    bool is_used = false;
    std::optional<Error> misfit;
    for (size_t entry = 0; entry < plans.size(); ++entry) {
      InputPlan& plan = plans[entry];
      for (size_t i = 0; i < plan.specs.size(); ++i) {
        labels.push_back(plan.specs[i].label);
        if (!names_input(key, entry_points[entry].inputs[i])) continue;
        // Signatures may use one key for inputs of different kinds.
        try {
          const Tensor fitted = fitted_feed(value, plan.specs[i]);
          plan.given.resize(plan.specs.size());
          plan.given[i] = fitted;
          is_used = true;
        } catch (const Error& error) {
          misfit = error;
        }
      }
    }
    if (is_used) continue;
    if (misfit) throw Error(*misfit);
    throw Error(fmt::format("the feed '{}' is not an input of the model", key),
                labels.empty() ? "it has no inputs" : "its inputs are " + list_some(labels));
  }
}

Shape shape_in_signature(const Model& model, const EntryPoint& entry, const std::string& key) {
  const auto signature = model.signatures.find(entry.signature);
  if (signature == model.signatures.end()) return {};
  const auto input = signature->second.inputs.find(key);
  return input == signature->second.inputs.end() ? Shape() : input->second.shape;
}

/// With `freezing`, only that is left to check, which is wrong on all inputs or on none. `extra_calls` check
/// nothing, and are only recorded.
enum class SeriesPurpose { models, freezing, extra_calls };

TrialReport try_models(const ModelPair& pair, std::vector<InputPlan> plans, const ModelTrialOptions& options,
                       SeriesPurpose purpose) {
  const bool is_known_same = purpose == SeriesPurpose::freezing;
  static constexpr std::array styles{
      Style::mixed,    Style::ties,  Style::small_positive, Style::thresholds, Style::tiny,      Style::large,
      Style::negative, Style::mixed, Style::thresholds,     Style::mixed,      Style::thresholds};
  constexpr int64_t work = work_per_second / 10;
  TrialOptions trials{.tolerance = options.tolerance,
                      .seed = options.verifying.seed,
                      .styles = styles,
                      .least = is_known_same ? 1 : 2,
                      .most = is_known_same ? 2 : 8,
                      .work = work,
                      .most_extra = 24,
                      .insists = options.insists && !is_known_same,
                      .steers = options.steers && !is_known_same,
                      .spare_work = 5 * work,
                      .combinations = 600,
                      .counts = options.counts,
                      .effort = &options.effort,
                      .reports = true};
  if (options.verifying.trials > 0) {
    trials.least = trials.most = options.verifying.trials;
    trials.most_extra = 0;
  }
  trials.wants_more = [&](const SideBySide& sides) {
    // A small model has few elements with which to meet each case, and costs next to nothing.
    return sides.work() < work / 50 || !idle_nodes(pair.candidate, sides.candidate_coverage()).empty() ||
           !idle_nodes(pair.reference, sides.reference_coverage()).empty();
  };
  const bool is_extra = purpose == SeriesPurpose::extra_calls;
  std::optional<CallRecorder> recorder;
  if (options.used_feeds != nullptr)
    trials.recorder =
        &recorder.emplace(*options.used_feeds, pair, options.tolerance, options.verifying.seed, is_extra);
  TrialReport report = run_trials(pair, std::move(plans), trials);
  if (recorder && !options.used_feeds->has_race)
    options.used_feeds->has_race = reference_has_race(pair, report.calls, options.verifying.seed);
  if (report.difference || is_extra) return report;
  report.difference = difference_by_order(pair, report.calls, options.verifying.seed);
  report.is_race = report.difference.has_value();
  return report;
}

}  // namespace

std::vector<InputPlan> plan_inputs(const Model& guide, std::span<const EntryPoint> entry_points,
                                   std::string Counterpart::* side, const Feeds& feeds) {
  DomainFinder finder(guide);
  std::vector<InputPlan> plans;
  for (const EntryPoint& entry : entry_points) {
    InputPlan& plan = plans.emplace_back();
    for (const Counterpart& input : entry.inputs) {
      InputSpec spec = describe_input(guide, finder, guide.graph.tensor_named(input.*side), input.label);
      spec.shape = spec.shape.merge(shape_in_signature(guide, entry, input.label)).value_or(spec.shape);
      plan.specs.push_back(std::move(spec));
    }
    find_roomy_sizes(called_by(entry, guide, side), plan.specs);
  }
  give_feeds(feeds, entry_points, plans);
  return plans;
}

Tolerance chosen_tolerance(const VerifyOptions& options, const Tolerance& standard) {
  if (!options.rtol && !options.atol) return standard;
  return {.rtol = options.rtol.value_or(0), .atol = options.atol.value_or(0), .rounds = standard.rounds};
}

TrialReport run_model_trials(const ModelPair& pair, std::vector<InputPlan> plans,
                             const ModelTrialOptions& options) {
  const Sameness nearest = compare_structure(options.frozen != nullptr ? *options.frozen : pair);
  std::optional<Sameness> sameness;
  if (options.frozen == nullptr) sameness = nearest;
  if (!sameness && nearest.is_complete) sameness = compare_structure(pair);
  TrialReport report;
  if (sameness && sameness->is_complete && options.verifying.feeds.empty() && options.verifying.trials == 0) {
    for (const EntryPoint& entry : pair.entry_points) report.outputs.emplace_back(entry.outputs.size());
  } else {
    report = try_models(pair, std::move(plans), options,
                        nearest.is_complete ? SeriesPurpose::freezing : SeriesPurpose::models);
  }
  for (size_t entry = 0; entry < report.outputs.size() && !report.difference; ++entry) {
    for (size_t i = 0; i < report.outputs[entry].size(); ++i) {
      OutputTally& tally = report.outputs[entry][i];
      if (!sameness && !tally.agreed && nearest.outputs[entry][i]) sameness = compare_structure(pair);
      tally.is_same = sameness && sameness->outputs[entry][i];
    }
  }
  report.is_same = nearest.is_complete && !report.difference;
  report.nodes = nearest.nodes;
  report.same_nodes = nearest.same_nodes;
  return report;
}

void add_extra_calls(const ModelPair& pair, std::vector<InputPlan> plans, const ModelTrialOptions& options,
                     const Verdict& verdict) {
  if (options.used_feeds == nullptr) return;
  const bool wants_every_way =
      !verdict.basis.definitions.empty() || draws_random_numbers(pair, &Counterpart::reference);
  if (!options.used_feeds->calls.empty() && (!wants_every_way || verdict.difference)) return;
  Effort effort(options.verifying);
  try_models(pair, std::move(plans), {options.verifying, options.tolerance, effort, wants_every_way, false},
             SeriesPurpose::extra_calls);
}

}  // namespace graft
