#include "engine/verify/trials/call_recorder.h"

#include <algorithm>

#include "engine/ops/traits.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

bool ran_random_op(const Model& model, const Coverage& coverage) {
  const auto ran_in = [&](const std::string& function, const Graph& graph) {
    return std::ranges::any_of(graph.nodes(), [&](NodeId id) {
      return graph.node(id).op->has(Trait::random) && coverage.ran(function, id);
    });
  };
  return ran_in("", model.graph) || std::ranges::any_of(model.functions, [&](const auto& each) {
           return ran_in(each.first, each.second.body);
         });
}

}  // namespace

CallRecorder::CallRecorder(UsedFeeds& feeds, const ModelPair& pair, const Tolerance& tolerance, uint64_t seed,
                           bool is_extra)
    : feeds_(feeds),
      reference_(pair.reference),
      tolerance_(tolerance),
      meter_(pair, seed),
      is_extra_(is_extra),
      earlier_calls_(feeds.calls.size()) {
  // What is exact in graft's kernels, such as a folded constant, need not be in another runtime's.
  const Tolerance standard = Tolerance::of_rounded_model();
  const Tolerance& rounded = tolerance.units > 0 ? standard : tolerance;
  feeds.tolerance = {rounded.units, rounded.short_units, tolerance.of_peak, tolerance.rtol, tolerance.atol};
  feeds.standard_tolerance = {standard.units, standard.short_units, std::min(tolerance.of_peak, most_drift)};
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
  if (repeats_first_series(used)) return;
  if (sides.has_state() && !used.continues) meter_.start_afresh();
  Coverage coverage;
  used.rounding = meter_.measure(call, results, coverage);
  used.draws = ran_random_op(reference_, coverage);
  used.rounding.resize(entry.outputs.size());
  feeds_.calls.push_back(std::move(used));
}

UsedCall::Outcome CallRecorder::outcome_of(const OutputResult& result) const {
  using enum UsedCall::Outcome;
  const auto& [expected, actual] = result.outputs;
  switch (result.kind) {
    case OutputResult::Kind::differed: return differed;
    case OutputResult::Kind::unstable: return unstable;
    case OutputResult::Kind::inconclusive: return inconclusive;
    case OutputResult::Kind::agreed:
      return expected.valid() && compare_tensors(expected, actual, tolerance_).difference ? rounding : agreed;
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
