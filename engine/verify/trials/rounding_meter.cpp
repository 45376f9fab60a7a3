#include "engine/verify/trials/rounding_meter.h"

#include <algorithm>
#include <cmath>

#include "engine/base/vectors.h"
#include "engine/tensor/convert.h"
#include "engine/verify/trials/noise.h"

namespace graft {
namespace {

/// Of the least precise output. Coarser steps are the same on both sides, or else the verdict saw their
/// effect.
double precision_of_outputs(std::span<const OutputResult> results) {
  double precision = 0;
  for (const OutputResult& result : results) {
    const double own = result.outputs[0].valid() ? precision_of(result.outputs[0].dtype()) : 0;
    precision = std::max(precision, own > 0 ? own : precision_of(DType::float32));
  }
  return precision;
}

/// How far the elements of one output were seen to move.
class Movement {
 public:
  explicit Movement(const OutputResult& result) {
    if (!result.outputs[0].valid()) return;
    expected_ = as_real(result.outputs[0]);
    furthest_.resize(expected_.size());
    if (result.kind == OutputResult::Kind::differed || result.comparison.beyond.empty()) return;
    // The verdict put these down to rounding, as with an overflow or a near tie.
    const std::vector<double> gaps = gaps_to(as_real(result.outputs[1]));
    for (const int64_t index : result.comparison.beyond) furthest_[index] = gaps[index];
  }

  void note_run(const Tensor& moved) {
    if (!expected_.valid() || !moved.valid()) return;
    const Tensor real = as_real(moved);
    if (real.dims() != expected_.dims()) return;
    const std::vector<double> gaps = gaps_to(real);
    // A nudge that leaves an op's domain says nothing of how far a value may be off.
    const auto further = [&](double a, double b) {
      return std::isinf(b) && is_floating(real.dtype()) ? a : std::max(a, b);
    };
    std::ranges::transform(furthest_, gaps, furthest_.begin(), further);
  }

  Tensor bounds() const {
    if (!expected_.valid()) return {};
    Tensor bounds = Tensor::uninitialized(DType::float64, expected_.dims());
    std::ranges::transform(furthest_, bounds.mutable_values<double>().begin(),
                           [](double gap) { return noise_margin * gap; });
    return expected_.dtype() == DType::float64 ? bounds : cast(bounds, DType::float32);
  }

 private:
  /// Unequal values that are not both finite floats are infinitely far apart.
  std::vector<double> gaps_to(const Tensor& other) const {
    std::vector<double> gaps(expected_.size());
    const Comparison comparison = compare_tensors(expected_, other, {});
    for (const int64_t index : comparison.beyond) gaps[index] = HUGE_VAL;
    if (!is_floating(expected_.dtype())) return gaps;
    const std::vector<double> ours = to_doubles(expected_);
    const std::vector<double> theirs = to_doubles(other);
    for (const int64_t index : comparison.beyond) {
      if (const double gap = std::abs(ours[index] - theirs[index]); std::isfinite(gap)) gaps[index] = gap;
    }
    return gaps;
  }

  Tensor expected_;
  std::vector<double> furthest_;
};

}  // namespace

void RoundingMeter::start_afresh() {
  // One sample in a hundred falls short of a single rounding.
  constexpr int samples = 4;
  runners_.clear();
  for (int sample = 0; sample < samples; ++sample)
    runners_.push_back(std::make_unique<Runner>(pair_.reference, Runner::Options{.seed = seed_}));
}

Tensors RoundingMeter::measure(const ModelCall& call, std::span<const OutputResult> results,
                               Coverage& coverage) {
  const auto unsupported = std::ranges::count(results, OutputResult::Kind::unsupported, &OutputResult::kind);
  // A steered call may have been given up for its size.
  if (unsupported == std::ssize(results) || (call.is_steered && unsupported > 0))
    return Tensors(results.size());
  if (runners_.empty()) start_afresh();
  std::vector<Movement> movements(results.begin(), results.end());
  for (const std::unique_ptr<Runner>& runner : runners_) {
    const std::vector<Fetched> moved = nudged_run(*runner, call, precision_of_outputs(results), coverage);
    for (size_t i = 0; i < movements.size(); ++i) movements[i].note_run(moved[i].value);
  }
  return mapped(movements, &Movement::bounds);
}

std::vector<Fetched> RoundingMeter::nudged_run(Runner& runner, const ModelCall& call, double precision,
                                               Coverage& coverage) {
  const ResultCache no_results;
  Nudger nudger({.seed = runs_++,
                 .units = most_nudge_units,
                 .spares_short_numbers = true,
                 .precision_in_doubt = precision,
                 .other_run = nullptr,
                 .spares_coarser_types = true,
                 .cache = no_results});
  const EntryPoint& entry = pair_.entry_points[call.entry];
  return runner.run(feeds_for(entry, call.inputs, pair_.reference, &Counterpart::reference),
                    fetches_for(entry, &Counterpart::reference),
                    {std::bind_front(&Nudger::evaluate, &nudger), &coverage});
}

}  // namespace graft
