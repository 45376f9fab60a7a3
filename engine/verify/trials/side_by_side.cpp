#include "engine/verify/trials/side_by_side.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/vectors.h"
#include "engine/graph/searches.h"
#include "engine/ops/traits.h"
#include "engine/tensor/convert.h"
#include "engine/verify/trials/orders.h"

namespace graft {
namespace {

using ResultKind = OutputResult::Kind;

/// Whether one run can bear on the next.
bool keeps_state(const Model& model) {
  const auto in_graph = [](const Graph& graph) {
    return std::ranges::any_of(graph.nodes(), [&](NodeId id) {
      const Op& op = *graph.node(id).op;
      return op.has(Trait::random) || (op.effect == Effect::write && op.call == Op::Call::none);
    });
  };
  return in_graph(model.graph) ||
         std::ranges::any_of(model.functions, [&](const auto& named) { return in_graph(named.second.body); });
}

bool is_computed(const Fetched& fetched) { return fetched.outcome == Fetched::Outcome::computed; }

std::string describe_fetched(const Fetched& fetched) {
  if (fetched.outcome == Fetched::Outcome::dead) return "no value (a branch not taken)";
  return is_computed(fetched) ? describe_type(fetched.value) : fmt::format("an error ({})", fetched.problem);
}

bool is_saturated(const Tensor& tensor) {
  constexpr double margin = 1e-4;
  return std::ranges::none_of(to_doubles(tensor), [](double value) {
    return std::abs(value) > margin && std::abs(value) < 1 - margin;
  });
}

/// How far rounding alone moves each output of one side.
struct Noise {
  std::vector<double> reach;
  std::vector<bool> changes;
  bool leaves_range = false;
};

Noise measure_noise(const ModelPair& pair, std::string Counterpart::* side, std::span<const ModelCall> calls,
                    const std::vector<Fetched>& plain, uint64_t seed, double reach) {
  constexpr uint64_t samples = 3;
  const bool is_reference = side == &Counterpart::reference;
  const Model& model = is_reference ? pair.reference : pair.candidate;
  Noise noise{std::vector<double>(plain.size()), std::vector<bool>(plain.size())};
  for (uint64_t sample = 0; sample < samples; ++sample) {
    Runner::Options options{.seed = seed, .jitter = sample, .jitter_reach = reach};
    if (!is_reference) options.random_names = pair.random_names;
    Runner runner(model, options);
    std::vector<Fetched> nudged;
    for (const ModelCall& call : calls) {
      const EntryPoint& entry = pair.entry_points[call.entry];
      nudged = runner.run(feeds_for(entry, call.inputs, model, side), fetches_for(entry, side));
    }
    noise.leaves_range = noise.leaves_range || runner.left_range();
    for (size_t i = 0; i < plain.size(); ++i) {
      if (!is_computed(plain[i]) || !is_computed(nudged[i]) || plain[i].value.object()) continue;
      const Comparison moved = compare_tensors(plain[i].value, nudged[i].value, {});
      noise.reach[i] = std::max(noise.reach[i], moved.max_error);
      if (moved.difference && moved.difference->element) noise.changes[i] = true;
    }
  }
  return noise;
}

}  // namespace

Feeds feeds_for(const EntryPoint& entry, const Tensors& inputs, const Model& model,
                std::string Counterpart::* side) {
  Feeds feeds;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::string& name = entry.inputs[i].*side;
    if (inputs[i].valid() && !name.empty() && find_node_of(model.graph, name)) feeds[name] = inputs[i];
  }
  return feeds;
}

std::vector<std::string> fetches_for(const EntryPoint& entry, std::string Counterpart::* side) {
  return mapped(entry.outputs, [&](const Counterpart& output) { return output.*side; });
}

SideBySide::SideBySide(const ModelPair& pair, Tolerance tolerance, uint64_t seed)
    : pair_(pair),
      tolerance_(tolerance),
      seed_(seed),
      has_state_(keeps_state(pair.reference) || keeps_state(pair.candidate)) {
  start_afresh();
}

void SideBySide::start_afresh() {
  if (reference_) past_work_ += reference_->work();
  reference_ = std::make_unique<Runner>(
      pair_.reference,
      Runner::Options{.seed = seed_, .cache = &cache_, .leads = true, .coverage = &reference_coverage_});
  candidate_ = std::make_unique<Runner>(pair_.candidate, Runner::Options{.seed = seed_,
                                                                         .random_names = pair_.random_names,
                                                                         .cache = &cache_,
                                                                         .coverage = &candidate_coverage_});
  history_.clear();
  out_of_step_ = false;
}

std::vector<OutputResult> SideBySide::run(const ModelCall& call) {
  if (out_of_step_) start_afresh();
  if (!has_state_) history_.clear();
  history_.push_back(call);
  const EntryPoint& entry = pair_.entry_points[call.entry];
  const auto run_side = [&](Runner& runner, const Model& model, std::string Counterpart::* side) {
    return runner.run(feeds_for(entry, call.inputs, model, side), fetches_for(entry, side));
  };
  const auto broke_off = [](const Fetched& fetched) {
    return !is_computed(fetched) && fetched.outcome != Fetched::Outcome::dead;
  };
  const std::vector<Fetched> expected = run_side(*reference_, pair_.reference, &Counterpart::reference);
  const std::vector<Fetched> actual = std::ranges::all_of(expected, broke_off)
                                          ? expected
                                          : run_side(*candidate_, pair_.candidate, &Counterpart::result);
  cache_.clear();
  // A run that broke off may have made some of its writes, and not the same ones on both sides.
  out_of_step_ =
      has_state_ && (std::ranges::any_of(expected, broke_off) || std::ranges::any_of(actual, broke_off));

  std::vector<OutputResult> results;
  results.reserve(expected.size());
  for (size_t i = 0; i < expected.size(); ++i) results.push_back(judge(expected[i], actual[i]));
  if (tolerance_.rounds && tolerance_.units > 0) excuse_instability(expected, actual, results);
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].comparison.difference) results[i].comparison.difference->output = entry.outputs[i].label;
  }
  return results;
}

OutputResult SideBySide::judge(const Fetched& expected, const Fetched& actual) const {
  if (expected.outcome == Fetched::Outcome::failed) return {ResultKind::failed, expected.problem};
  if (expected.outcome == Fetched::Outcome::unsupported) return {ResultKind::unsupported, expected.problem};
  if (actual.outcome == Fetched::Outcome::unsupported) return {ResultKind::unsupported, actual.problem};
  if (expected.outcome != actual.outcome) {
    const Difference difference{
        .output = {}, .expected = describe_fetched(expected), .actual = describe_fetched(actual)};
    return {.kind = ResultKind::differed, .comparison = {.difference = difference, .is_exact = false}};
  }
  if (!is_computed(expected)) return {ResultKind::inconclusive, "it lies on a branch that no trial took"};
  if (!expected.value.valid() && !actual.value.valid()) return {};
  if (expected.value.object()) {
    return {ResultKind::unsupported,
            fmt::format("values of type {} cannot be compared", to_string(expected.value.dtype()))};
  }
  return judge_values(expected.value, actual.value);
}

OutputResult SideBySide::judge_values(const Tensor& expected, const Tensor& actual) const {
  OutputResult result{.comparison = compare_tensors(expected, actual, tolerance_, reference_->coarsest()),
                      .value = expected};
  const auto inconclusive = [&](std::string reason) {
    result.kind = ResultKind::inconclusive;
    result.reason = std::move(reason);
    return result;
  };
  if (result.comparison.difference) {
    result.kind = ResultKind::differed;
    return result;
  }
  if (expected.size() == 0) return inconclusive("it was empty");
  if (!result.comparison.has_finite_value) return inconclusive("it held only NaN and infinities");
  const Tensor cause = reference_->before_saturation(expected);
  if (!cause.valid()) return result;
  // A flat softmax hides as much as a saturated one, so what went in is what counts, where both sides have
  // it.
  const Tensor other_cause = candidate_->before_saturation(actual);
  if (other_cause.valid() &&
      !compare_tensors(cause, other_cause, tolerance_, reference_->coarsest()).difference) {
    result.value = cause;
  } else if (is_saturated(expected)) {
    return inconclusive("it was saturated, which hides what comes before it");
  }
  return result;
}

void SideBySide::excuse_instability(const std::vector<Fetched>& expected, const std::vector<Fetched>& actual,
                                    std::vector<OutputResult>& results) const {
  // A few samples of the noise may all fall short of it.
  constexpr double margin = 8;
  constexpr double slight = 5e-3;
  const auto is_doubtful = [](const OutputResult& result) {
    const Comparison& comparison = result.comparison;
    return comparison.difference && comparison.difference->element && !comparison.overflows;
  };
  if (std::ranges::none_of(results, is_doubtful)) return;
  const Noise ours =
      measure_noise(pair_, &Counterpart::reference, history_, expected, seed_, tolerance_.approximation);
  const Noise theirs =
      measure_noise(pair_, &Counterpart::result, history_, actual, seed_, tolerance_.approximation);
  for (size_t i = 0; i < results.size(); ++i) {
    OutputResult& result = results[i];
    if (!is_doubtful(result)) continue;
    const bool within_noise =
        is_floating(expected[i].value.dtype())
            ? !result.comparison.replaces_nan &&
                  result.comparison.max_error <= margin * std::max(ours.reach[i], theirs.reach[i])
            : ours.changes[i] || theirs.changes[i];
    if (!within_noise && !ours.leaves_range) continue;
    if (within_noise && result.comparison.max_error < slight * result.comparison.scale) {
      // A deep network gathers more rounding than any fixed tolerance foresees.
      result.kind = ResultKind::agreed;
      result.comparison.difference.reset();
      continue;
    }
    result = {ResultKind::unstable, within_noise ? "rounding alone changed it by more than the tolerance"
                                                 : "the original overflowed or underflowed on the way to it"};
    result.comparison.is_exact = false;
  }
}

std::optional<Difference> difference_after(const ModelPair& pair, std::span<const ModelCall> calls,
                                           const Tolerance& tolerance, uint64_t seed) {
  SideBySide sides(pair, tolerance, seed);
  std::vector<OutputResult> results;
  for (const ModelCall& call : calls) results = sides.run(call);
  const auto differed = std::ranges::find(results, ResultKind::differed, &OutputResult::kind);
  return differed == results.end() ? difference_by_order(pair, calls, seed) : differed->comparison.difference;
}

}  // namespace graft
