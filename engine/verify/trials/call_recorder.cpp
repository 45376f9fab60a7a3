#include "engine/verify/trials/call_recorder.h"

#include <algorithm>

#include "engine/tensor/convert.h"

namespace graft {

CallRecorder::CallRecorder(UsedFeeds& feeds, const Tolerance& tolerance, bool is_extra)
    : feeds_(feeds), tolerance_(tolerance), is_extra_(is_extra), earlier_calls_(feeds.calls.size()) {
  // What is exact in graft's kernels, such as a folded constant, need not be in another runtime's.
  const Tolerance rounded = tolerance.units > 0 ? Tolerance::of_rounded_model() : tolerance;
  feeds.tolerance = {rounded.units, rounded.short_units, tolerance.of_peak, tolerance.rtol, tolerance.atol};
}

void CallRecorder::note(const ModelCall& call, bool is_ordinary, std::span<const OutputResult> results,
                        const SideBySide& sides) {
  const auto has = [&](OutputResult::Kind kind) {
    return std::ranges::count(results, kind, &OutputResult::kind) > 0;
  };
  // Models with state start afresh after a call that failed, so no later call depends on it.
  if (has(OutputResult::Kind::failed)) return;
  const EntryPoint& entry = feeds_.entry_points[call.entry];
  using enum UsedCall::Kind;
  UsedCall used{
      .kind = call.is_steered ? steered : trial,
      .entry = call.entry,
      .inputs = call.inputs,
      .continues = sides.history().size() > 1,
      .has_stand_ins = call.inputs.size() > entry.inputs.size() || results.size() > entry.outputs.size(),
      .is_ordinary = is_ordinary};
  if (is_extra_) used.kind = extra;
  used.inputs.resize(entry.inputs.size());
  for (const OutputResult& result : results.first(entry.outputs.size()))
    used.outcomes.push_back(outcome_of(result));
  feeds_.has_state = feeds_.has_state || sides.has_state();
  if (!repeats_first_series(used)) feeds_.calls.push_back(std::move(used));
}

UsedCall::Outcome CallRecorder::outcome_of(const OutputResult& result) const {
  using enum UsedCall::Outcome;
  const auto& [expected, actual] = result.outputs;
  switch (result.kind) {
    case OutputResult::Kind::differed: return differed;
    case OutputResult::Kind::unstable: return unstable;
    case OutputResult::Kind::agreed:
    case OutputResult::Kind::inconclusive:
      if (expected.valid() && compare_tensors(expected, actual, tolerance_.rough()).difference)
        return rounding;
      return result.kind == OutputResult::Kind::agreed ? agreed : inconclusive;
    default: return not_compared;
  }
}

/// Every series starts from the same seed, so a later one often begins with the calls of the first.
bool CallRecorder::repeats_first_series(const UsedCall& call) {
  const size_t position = position_++;
  if (feeds_.has_state || position >= earlier_calls_) return false;
  const UsedCall& earlier = feeds_.calls[position];
  const auto are_same = [](const Tensor& a, const Tensor& b) {
    return a.valid() && b.valid() ? identical(a, b) : a.valid() == b.valid();
  };
  return earlier.entry == call.entry && earlier.outcomes == call.outcomes &&
         std::ranges::equal(earlier.inputs, call.inputs, are_same);
}

}  // namespace graft
