#include "engine/verify/trials/run_log.h"

#include <algorithm>

#include "engine/base/hash.h"
#include "engine/graph/numbering.h"
#include "engine/interpreter/work.h"
#include "engine/ops/traits.h"
#include "engine/verify/trials/result_cache.h"

namespace graft {
namespace {

uint64_t hash_of_form(const Node& node, std::span<const Tensor> inputs) {
  uint64_t hash = operation_hash(node, Likeness::value);
  for (const Tensor& input : inputs) hash = hash_combine(hash, input.size());
  return hash;
}

using OutputsAndInputs = std::vector<std::pair<Tensor, Tensor>>;

/// Forgets all but the last `most`, now and then.
void keep_among_last(size_t most, const Tensor& output, const Tensor& input, OutputsAndInputs& kept) {
  if (kept.size() == 2 * most) kept.erase(kept.begin(), kept.begin() + static_cast<std::ptrdiff_t>(most));
  kept.emplace_back(output, input);
}

Tensor input_that_gave(const Tensor& result, const OutputsAndInputs& kept) {
  for (const auto& [output, input] : kept) {
    if (output.shares_storage_with(result)) return input;
  }
  return {};
}

}  // namespace

bool rounds(const Node& node) {
  return node.op->rounding != Rounding::exact && precision_of(output_dtype(node, 0)) > 0;
}

bool is_selection(const Node& node, std::span<const Tensor> inputs, const Tensors& outputs) {
  const auto is_float = [](const Tensor& tensor) { return is_floating(tensor.dtype()); };
  const auto is_discrete = [](const Tensor& tensor) {
    return precision_of(tensor.dtype()) == 0 && !tensor.object();
  };
  return (node.op->has(Trait::steps) || std::ranges::any_of(outputs, is_discrete)) &&
         !node.op->has(Trait::measures) && !node.op->has(Trait::takes_sparse) &&
         !node.op->has(Trait::parses_examples) && std::ranges::any_of(inputs, is_float);
}

void RunLog::note(const Node& node, std::span<const Tensor> inputs, const Tensors& outputs) {
  // The results of a model come from its last few saturating ops, not from those in its loops.
  constexpr size_t most_saturations = 256;
  constexpr size_t most_clips = 4;  // Each is a whole feature map.
  if (is_selection(node, inputs, outputs))
    selections_.push_back({&node, {inputs.begin(), inputs.end()}, outputs});
  if (rounds(node)) {
    rounded_.insert(sampled_key(node, inputs));
    work_before_.push_back(std::exchange(work_, work_ + work_of(node, inputs, outputs)));
  }
  if (node.op->has(Trait::saturates)) keep_among_last(most_saturations, outputs[0], inputs[0], saturations_);
  if (keeps_bounds_ && node.is("Relu6")) keep_among_last(most_clips, outputs[0], inputs[0], clips_);
}

bool RunLog::rounded_alike(const Node& node, std::span<const Tensor> inputs) const {
  return rounded_.contains(sampled_key(node, inputs));
}

size_t RunLog::steps_before_tail() const {
  constexpr int64_t cheap = 100'000;
  if (work_ < cheap) return 0;
  return std::lower_bound(work_before_.begin(), work_before_.end() - 1, work_ - work_ / 10) -
         work_before_.begin();
}

Tensor RunLog::before_saturation(const Tensor& result) const { return input_that_gave(result, saturations_); }

Tensor RunLog::before_bounds(const Tensor& result) const {
  const Tensor input = before_saturation(result);
  return input.valid() ? input : input_that_gave(result, clips_);
}

SelectionMatcher::SelectionMatcher(const std::vector<LoggedSelection>& selections, const Tolerance& tolerance)
    : selections_(selections), nearness_(Tolerance::of_rounded_model().rough()) {
  // This only finds the pair. Whether the values are near enough is judged later.
  nearness_.units *= 16;
  nearness_.short_units *= 4;
  nearness_.of_peak = tolerance.of_peak;
  for (size_t place = selections.size(); place-- > 0;)
    unmatched_[hash_of_form(*selections[place].node, selections[place].inputs)].push_back(place);
}

std::optional<size_t> SelectionMatcher::match(const Node& node, std::span<const Tensor> inputs) {
  constexpr ptrdiff_t most_compared = 32;
  const auto is_near = [&](const Tensor& a, const Tensor& b) {
    return a.shares_storage_with(b) || !compare_tensors(a, b, nearness_).difference;
  };
  std::vector<size_t>& places = unmatched_[hash_of_form(node, inputs)];
  for (auto place = places.rbegin(); place != places.rend() && place - places.rbegin() < most_compared;
       ++place) {
    if (!std::ranges::equal(selections_[*place].inputs, inputs, is_near)) continue;
    const size_t found = *place;
    places.erase(std::next(place).base());
    return found;
  }
  return std::nullopt;
}

}  // namespace graft
