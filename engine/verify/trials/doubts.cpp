#include "engine/verify/trials/doubts.h"

#include <algorithm>
#include <cmath>

#include "engine/base/vectors.h"
#include "engine/verify/steering/elements.h"
#include "engine/verify/trials/noise.h"

namespace graft {
namespace {

constexpr std::string_view rounds_too_much = "rounding alone changed it by more than the tolerance";

/// Two tensors that should agree, and what is still unexplained of how they differ. One is invalid if its
/// side has no value.
class Doubt {
 public:
  Doubt(const Tensor& expected, const Tensor& actual, const Tolerance& tolerance)
      : expected_(as_real(expected)), actual_(as_real(actual)), tolerance_(tolerance) {
    if (!expected.valid() || !actual.valid()) {
      differs_in_form_ = expected.valid() != actual.valid();
      return;
    }
    Comparison comparison = compare_tensors(expected, actual, tolerance);
    differs_in_form_ = comparison.difference && !comparison.difference->element;
    max_error = comparison.max_error;
    open_ = std::move(comparison.beyond);
  }

  bool is_open() const { return differs_in_form_ || !open_.empty(); }
  size_t open_elements() const { return open_.size(); }
  /// Whether more samples might close it.
  bool is_within_reach() const { return is_within_reach_; }
  double precision() const {
    return precision_of(is_floating(expected_.dtype()) ? expected_.dtype() : DType::float32);
  }

  /// `moved` is what stands for the expected tensor in a run whose rounding was nudged.
  void hear(const Tensor& moved, double coarsest_precision) {
    const Tensor real = as_real(moved);
    if (real.valid() != expected_.valid() || real.dims() != expected_.dims()) {
      if (!differs_in_form_ || !tolerance_.rounds) return;
      differs_in_form_ = false;
      instability = rounds_too_much;
    } else if (!open_.empty()) {
      is_floating(expected_.dtype()) ? hear_floats(real, coarsest_precision) : hear_others(real);
    }
  }

  std::optional<Difference> worst() const {
    if (open_.empty() || !is_floating(expected_.dtype())) return std::nullopt;
    return difference_at(expected_, actual_, std::ranges::max(open_, {}, [&](int64_t index) {
                           return distance(number_at(expected_, index), number_at(actual_, index));
                         }));
  }

  std::string_view instability;
  double max_error = 0;

 private:
  void hear_others(const Tensor& moved) {
    const auto flipped = [&](int64_t index) {
      return !identical(moved.part(index, {}), expected_.part(index, {}));
    };
    if (tolerance_.rounds && std::erase_if(open_, flipped) > 0) instability = rounds_too_much;
  }

  void hear_floats(const Tensor& moved, double coarsest_precision) {
    // A few samples of the noise may all fall short of it.
    const double margin = tolerance_.units > 0 ? 4 : 0;
    const double slight = std::max(5e-3, 16 * coarsest_precision);
    const double typical = typical_magnitude(expected_);
    double widest_gap = 0;
    std::vector<Number> noises;
    std::erase_if(open_, [&](int64_t index) {
      const Number a = number_at(expected_, index);
      const Number nudged = number_at(moved, index);
      if (!std::isfinite(a)) {
        // Only an overflow, or a near miss of a pole or of a function's domain, gives way to a nudge.
        if (!tolerance_.rounds || distance(a, nudged) == 0) return false;
        if (std::isnan(a)) instability = "the original overflowed or underflowed on the way to it";
        return true;
      }
      const Number gap = std::abs(a - number_at(actual_, index));
      const Number noise = std::abs(a - nudged);
      if (std::isfinite(noise) ? !(gap <= margin * noise) : margin == 0) {
        widest_gap = std::max(widest_gap, std::isfinite(gap) ? static_cast<double>(gap) : 0);
        return false;
      }
      if (!(gap <= slight * std::max<Number>(std::abs(a), typical))) instability = rounds_too_much;
      if (std::isfinite(noise) && gap <= slight * typical) noises.push_back(noise);
      return true;
    });
    excuse_stragglers(moved, noises, margin);
    if (!open_.empty())
      loudest_ = std::max(loudest_, compare_tensors(expected_, moved, {.atol = HUGE_VAL}).max_error);
    is_within_reach_ = widest_gap <= 64 * loudest_;
  }

  /// Among many elements, some always happen to be nudged too little. So that they need no runs of their own,
  /// the typical noise of the others stands for theirs, unless theirs is too much less for that to be chance.
  void excuse_stragglers(const Tensor& moved, std::vector<Number>& noises, double margin) {
    constexpr size_t least_majority = 4;
    constexpr double least_share = 1.0 / 512;
    if (margin == 0 || open_.empty() || noises.size() < least_majority * open_.size()) return;
    const auto middle = noises.begin() + std::ssize(noises) / 2;
    std::ranges::nth_element(noises, middle);
    std::erase_if(open_, [&](int64_t index) {
      const Number a = number_at(expected_, index);
      return std::abs(a - number_at(actual_, index)) <= margin * *middle &&
             std::abs(a - number_at(moved, index)) >= least_share * *middle;
    });
  }

  Tensor expected_;
  Tensor actual_;
  const Tolerance& tolerance_;
  bool differs_in_form_ = false;
  std::vector<int64_t> open_;
  double loudest_ = 0;
  bool is_within_reach_ = false;
};

Tensor value_of(const Fetched& fetched) { return fetched.value.object() ? Tensor() : fetched.value; }

bool are_identical(const Tensors& a, const Tensors& b) { return std::ranges::equal(a, b, identical); }

class Inquiry {
 public:
  Inquiry(std::span<const size_t> outputs, const SideRun& reference, const SideRun& candidate,
          const Tolerance& tolerance)
      : outputs_(outputs),
        reference_(reference),
        candidate_(candidate),
        tolerance_(tolerance),
        selections_(reference.log.selections()),
        is_held_(selections_.size()) {}

  std::vector<Explanation> run() && {
    const bool has_flipped = hold_shared_selections() && tolerance_.rounds && tolerance_.units > 0;
    const std::vector<Fetched> actual = has_flipped ? repeat_with_same_selections() : candidate_.outputs;
    for (const size_t output : outputs_)
      doubts_.emplace_back(value_of(reference_.outputs[output]), value_of(actual[output]), tolerance_);
    sample_tail();
    sample_noise();
    const bool scores_differ =
        std::ranges::any_of(scores_, [](const Score& score) { return score.doubt.is_open(); });
    std::string_view shared_instability =
        is_approximated_ ? "a selection fell otherwise, though its scores were within the rules' tolerance"
                         : "";
    for (const Score& score : scores_) {
      if (!score.doubt.instability.empty()) shared_instability = score.doubt.instability;
    }
    return mapped(doubts_, [&](const Doubt& doubt) -> Explanation {
      if (doubt.is_open() || scores_differ) return {.difference = has_flipped ? std::nullopt : doubt.worst()};
      const std::string_view instability = doubt.instability.empty() ? shared_instability : doubt.instability;
      if (!instability.empty()) return {Explanation::Kind::unstable, std::string(instability)};
      return {.kind = Explanation::Kind::rounding, .max_error = doubt.max_error};
    });
  }

 private:
  /// An input of a selection.
  struct Score {
    size_t selection;
    size_t slot;
    Doubt doubt;
  };

  /// A selection that the candidate shares, or makes on the very same values, is not one that rounding tips
  /// between the sides. Gives whether any that is shared came out otherwise.
  bool hold_shared_selections() {
    SelectionMatcher matcher(selections_, tolerance_);
    std::unordered_set<uint64_t> their_operands;
    bool has_flipped = false;
    for (const Selection& theirs : candidate_.log.selections()) {
      for (const Tensor& input : theirs.inputs) their_operands.insert(hash_of(input));
      const std::optional<size_t> place = matcher.match(*theirs.node, theirs.inputs);
      if (place) is_held_[*place] = true;
      has_flipped = has_flipped || (place && !are_identical(selections_[*place].outputs, theirs.outputs));
    }
    for (size_t place = 0; place < selections_.size(); ++place) {
      const Tensor& largest = *std::ranges::max_element(selections_[place].inputs, {}, &Tensor::size);
      if (!is_held_[place] && their_operands.contains(hash_of(largest))) is_held_[place] = true;
    }
    return has_flipped;
  }

  std::vector<Fetched> repeat_with_same_selections() {
    SelectionMatcher matcher(selections_, tolerance_);
    Tolerance of_rounding = tolerance_.rough();
    of_rounding.of_peak = 0;
    const auto select_alike = [&](const Node& node, std::span<const Tensor> inputs) {
      Tensors outputs = evaluate(node, inputs);
      const std::optional<size_t> place =
          is_selection(node, inputs, outputs) ? matcher.match(node, inputs) : std::nullopt;
      if (!place) return outputs;
      const Selection& ours = selections_[*place];
      is_held_[*place] = true;
      if (are_identical(ours.outputs, outputs)) return outputs;
      for (size_t slot = 0; slot < inputs.size(); ++slot) {
        if (!is_floating(inputs[slot].dtype())) continue;
        scores_.push_back({*place, slot, Doubt(ours.inputs[slot], inputs[slot], tolerance_)});
        is_approximated_ =
            is_approximated_ || (tolerance_.of_peak > 0 &&
                                 compare_tensors(ours.inputs[slot], inputs[slot], of_rounding).difference);
      }
      return ours.outputs;
    };
    return candidate_.repeat(select_alike, {});
  }

  std::vector<const Doubt*> open_doubts() const {
    std::vector<const Doubt*> open;
    for (const Doubt& doubt : doubts_) open.push_back(&doubt);
    for (const Score& score : scores_) open.push_back(&score.doubt);
    std::erase_if(open, [](const Doubt* doubt) { return !doubt->is_open(); });
    return open;
  }

  Nudger::Options nudges() const {
    return {.units = std::clamp(tolerance_.units / 4, 1.0, 32.0),
            .precision_in_doubt = std::ranges::max(mapped(open_doubts(), &Doubt::precision)),
            .other_run = candidate_.log,
            .cache = *reference_.cache};
  }

  /// Most doubts are of elements that cancel in the last few ops. The terms there may be off by as many units
  /// as an output, and nudging only those costs little.
  void sample_tail() {
    constexpr uint64_t most_samples = 3;
    if (tolerance_.units == 0 || reference_.log.steps_before_tail() == 0) return;
    size_t earlier = SIZE_MAX;
    for (uint64_t sample = 0; sample < most_samples; ++sample) {
      size_t open = 0;
      for (const Doubt* doubt : open_doubts()) open += doubt->open_elements();
      if (open == 0 || open > std::exchange(earlier, open) / 2) return;
      Nudger::Options options = nudges();
      options.seed = ~sample;
      options.units = std::max(tolerance_.units / 4, 1.0);
      options.spared_steps = reference_.log.steps_before_tail();
      hear_one_run(options);
    }
  }

  void sample_noise() {
    constexpr int least_samples = 2;
    constexpr int most_samples = 24;
    for (int sample = 0; sample < most_samples; ++sample) {
      const std::vector<const Doubt*> open = open_doubts();
      // A near tie that no shared selection accounts for may take a few more samples to tip.
      const bool may_tip = sample < 3 * least_samples && std::ranges::count(is_held_, false) > 0;
      if (open.empty() ||
          (sample >= least_samples && !may_tip && std::ranges::none_of(open, &Doubt::is_within_reach)))
        return;
      Nudger::Options options = nudges();
      // Of two runs that are nudged in opposite directions, one tips it.
      options.seed = 1 + (may_tip ? sample / 2 : sample);
      options.direction = sample % 2 == 0 ? 1 : -1;
      options.saturates = tolerance_.rounds && sample > 0;
      if (!hear_one_run(options)) return;
    }
  }

  /// Gives whether anything was nudged.
  bool hear_one_run(const Nudger::Options& options) {
    Nudger nudger(options);
    std::unordered_map<const Node*, std::vector<size_t>> still_to_come;
    for (size_t place = selections_.size(); place-- > 0;)
      still_to_come[selections_[place].node].push_back(place);
    std::vector<Tensors> operands(selections_.size());
    const auto nudge_or_hold = [&](const Node& node, std::span<const Tensor> inputs) {
      const auto places = still_to_come.find(&node);
      if (places == still_to_come.end() || places->second.empty()) return nudger.evaluate(node, inputs);
      const size_t place = places->second.back();
      places->second.pop_back();
      operands[place].assign(inputs.begin(), inputs.end());
      const bool fits =
          std::ranges::equal(inputs, selections_[place].inputs, {}, &Tensor::dims, &Tensor::dims);
      return is_held_[place] && fits ? selections_[place].outputs : nudger.evaluate(node, inputs);
    };
    const std::vector<Fetched> moved =
        reference_.repeat(nudge_or_hold, std::bind_front(&Nudger::evaluate, &nudger));
    for (size_t i = 0; i < outputs_.size(); ++i) {
      // A nudge may trip an assertion, which says nothing of the value.
      const Fetched& fetched = moved[outputs_[i]];
      if (fetched.outcome <= Fetched::Outcome::dead)
        doubts_[i].hear(value_of(fetched), nudger.coarsest_precision());
    }
    for (Score& score : scores_) {
      if (!operands[score.selection].empty())
        score.doubt.hear(operands[score.selection][score.slot], nudger.coarsest_precision());
    }
    return nudger.coarsest_precision() > 0;
  }

  std::span<const size_t> outputs_;
  const SideRun& reference_;
  const SideRun& candidate_;
  const Tolerance& tolerance_;
  const std::vector<Selection>& selections_;
  std::vector<bool> is_held_;
  /// One for each output.
  std::vector<Doubt> doubts_;
  std::vector<Score> scores_;
  /// Whether a selection fell otherwise because of an approximation, and not of rounding.
  bool is_approximated_ = false;
};

}  // namespace

std::vector<Explanation> explain(std::span<const size_t> outputs, const SideRun& reference,
                                 const SideRun& candidate, const Tolerance& tolerance) {
  return Inquiry(outputs, reference, candidate, tolerance).run();
}

}  // namespace graft
