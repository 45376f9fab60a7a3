#include "engine/verify/trials/explanation.h"

#include <algorithm>

#include "engine/base/vectors.h"
#include "engine/verify/trials/doubt.h"
#include "engine/verify/trials/noise.h"

namespace graft {
namespace {

Tensor value_of(const Fetched& fetched) { return fetched.value.object() ? Tensor() : fetched.value; }

bool are_identical(const Tensors& a, const Tensors& b) { return std::ranges::equal(a, b, identical); }

class RoundingExplainer {
 public:
  RoundingExplainer(std::span<const size_t> outputs, const SideRun& reference, const SideRun& candidate,
                    const Tolerance& tolerance)
      : outputs_(outputs),
        reference_(reference),
        candidate_(candidate),
        tolerance_(tolerance),
        selections_(reference.log.selections()),
        is_held_(selections_.size()) {}

  std::vector<Explanation> run(std::span<const double> usual_sizes) && {
    const bool has_flipped = hold_shared_selections() && tolerance_.rounds && tolerance_.units > 0;
    const std::vector<Fetched> actual = has_flipped ? repeat_with_same_selections() : candidate_.outputs;
    if (outputs_.empty()) return {};
    for (const size_t output : outputs_)
      doubts_.emplace_back(value_of(reference_.outputs[output]), value_of(actual[output]), tolerance_);
    if (tolerance_.rounds) sample_range();
    if (tolerance_.units > 0) {
      sample_tail();
      sample_noise();
      sample_ties();
      if (tolerance_.rounds && !has_flipped) sample_candidate(usual_sizes);
    }
    const bool scores_differ =
        std::ranges::any_of(scores_, [](const Score& score) { return score.doubt.is_open(); });
    std::string_view shared_instability =
        is_approximated_ ? "a selection fell otherwise, though its scores were within the rules' tolerance"
                         : "";
    for (const Score& score : scores_) {
      if (!score.doubt.instability().empty()) shared_instability = score.doubt.instability();
    }
    auto output = outputs_.begin();
    return mapped(doubts_, [&](const Doubt& doubt) -> Explanation {
      // A fetched op has no value whether it fails or not.
      const size_t place = *output++;
      const bool ends_otherwise =
          reference_.outputs[place].outcome != actual[place].outcome && doubt.instability().empty();
      if (doubt.is_open() || scores_differ || ends_otherwise)
        return {.difference = has_flipped ? std::nullopt : doubt.worst()};
      const std::string_view instability =
          doubt.instability().empty() ? shared_instability : doubt.instability();
      if (!instability.empty()) return {Explanation::Kind::unstable, std::string(instability)};
      return {.kind = Explanation::Kind::rounding, .max_error = doubt.max_error()};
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
    if (selections_.empty()) return false;
    SelectionMatcher matcher(selections_, tolerance_);
    std::unordered_set<uint64_t> their_operands;
    bool has_flipped = false;
    for (const LoggedSelection& theirs : candidate_.log.selections()) {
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
      const LoggedSelection& ours = selections_[*place];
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
    // Decisions behind a selection can be paired only in runs that selected alike.
    return candidate_.redo(select_alike);
  }

  std::vector<const Doubt*> open_doubts() const {
    std::vector<const Doubt*> open;
    open.reserve(doubts_.size() + scores_.size());
    for (const Doubt& doubt : doubts_) open.push_back(&doubt);
    for (const Score& score : scores_) open.push_back(&score.doubt);
    std::erase_if(open, [](const Doubt* doubt) { return !doubt->is_open(); });
    return open;
  }

  size_t open_elements() const {
    size_t count = 0;
    for (const Doubt* doubt : open_doubts()) count += doubt->open_elements();
    return count;
  }

  /// Of two samples, the second goes the other way, so that one of them tips a near tie.
  Nudger::Options nudges(int sample) const {
    return {.seed = static_cast<uint64_t>(sample / 2),
            .direction = sample % 2 == 0 ? 1 : -1,
            .units = std::clamp(tolerance_.units / 4, 1.0, most_nudge_units),
            .precision_in_doubt = std::ranges::max(mapped(open_doubts(), &Doubt::precision)),
            .other_run = &candidate_.log,
            .cache = *reference_.cache};
  }

  /// Only an overflow explains an infinity away. One that other rounding would have avoided is unstable.
  void sample_range() {
    constexpr int most_samples = 5;
    for (int sample = 0;
         sample < most_samples && std::ranges::any_of(open_doubts(), &Doubt::expects_non_finite); ++sample) {
      Nudger::Options options = nudges(sample);
      options.saturates = true;
      options.precision_in_doubt = 0;
      options.spares_short_numbers = true;
      if (sample == 0) options.units = options.short_units = 0;
      make_run(options, sample == 0 ? Doubt::Change::range : Doubt::Change::own_rounding, sample % 2 == 0);
    }
  }

  /// Most doubts are of elements that cancel in the last few ops. The terms there may be off by as many units
  /// as an output, and nudging only those costs little.
  void sample_tail() {
    constexpr int most_samples = 3;
    size_t earlier = SIZE_MAX;
    for (int sample = 0; sample < most_samples && reference_.log.steps_before_tail() > 0; ++sample) {
      const size_t open = open_elements();
      if (open == 0 || open > std::exchange(earlier, open) / 2) return;
      Nudger::Options options = nudges(2 * sample);
      options.units = std::max(tolerance_.units / 4, 1.0);
      options.spared_steps = reference_.log.steps_before_tail();
      make_run(options, Doubt::Change::rounding, true);
    }
  }

  void sample_noise() {
    constexpr int least_samples = 2;
    constexpr int most_samples = 24;
    for (int sample = 0; sample < most_samples && !open_doubts().empty(); ++sample) {
      if (sample >= least_samples && std::ranges::none_of(open_doubts(), &Doubt::is_within_reach)) return;
      Nudger::Options options = nudges(2 * sample);
      options.saturates = tolerance_.rounds && sample > 0;
      if (!make_run(options, Doubt::Change::rounding, true)) return;
    }
  }

  /// Lets the selections that the candidate does not share fall as they may.
  void sample_ties() {
    constexpr int patience = 6;
    constexpr int most_samples = 24;
    if (std::ranges::count(is_held_, false) == 0) return;
    for (int sample = 0, end = patience; sample < std::min(end, most_samples) && !open_doubts().empty();
         ++sample) {
      const size_t earlier = open_elements();
      Nudger::Options options = nudges(sample);
      options.short_units = 4;
      options.spares_short_numbers = true;
      options.saturates = tolerance_.rounds;
      if (!make_run(options, Doubt::Change::rounding, false)) return;
      if (open_elements() < earlier) end = sample + 1 + patience;
    }
  }

  /// The candidate's terms may cancel where the reference has none, as in a sigmoid that is made from Tanh.
  /// Since a wrong rule could make any noise, this explains only what is small beside the tensor's usual
  /// elements, and a less precise type explains nothing.
  void sample_candidate(std::span<const double> usual_sizes) {
    constexpr int most_samples = 12;
    for (size_t i = 0; i < outputs_.size(); ++i) {
      if (doubts_[i].is_open() && !doubts_[i].agrees_roughly(usual_sizes[outputs_[i]])) return;
    }
    for (int sample = 0; sample < most_samples && !open_doubts().empty(); ++sample) {
      Nudger::Options options = nudges(2 * sample);
      options.other_run = &reference_.log;
      options.spares_coarser_types = true;
      Nudger nudger(options);
      const Runner::Evaluate nudge = std::bind_front(&Nudger::evaluate, &nudger);
      const std::vector<Fetched> moved = candidate_.repeat(nudge, nudge);
      for (size_t i = 0; i < outputs_.size(); ++i)
        doubts_[i].note_candidate_run(value_of(moved[outputs_[i]]));
    }
  }

  /// Gives whether anything was nudged.
  bool make_run(const Nudger::Options& options, Doubt::Change change, bool holds_all) {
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
      return (holds_all || is_held_[place]) && fits ? selections_[place].outputs
                                                    : nudger.evaluate(node, inputs);
    };
    const std::vector<Fetched> moved =
        reference_.repeat(nudge_or_hold, std::bind_front(&Nudger::evaluate, &nudger));
    for (size_t i = 0; i < outputs_.size(); ++i) {
      // A nudge may trip an assertion, which says nothing of the value.
      const Fetched& fetched = moved[outputs_[i]];
      if (fetched.outcome <= Fetched::Outcome::dead)
        doubts_[i].note_run(value_of(fetched), change, nudger.coarsest_precision());
    }
    for (Score& score : scores_) {
      if (!operands[score.selection].empty())
        score.doubt.note_run(operands[score.selection][score.slot], change, nudger.coarsest_precision());
    }
    return nudger.coarsest_precision() > 0;
  }

  std::span<const size_t> outputs_;
  const SideRun& reference_;
  const SideRun& candidate_;
  const Tolerance& tolerance_;
  const std::vector<LoggedSelection>& selections_;
  std::vector<bool> is_held_;
  /// One for each output.
  std::vector<Doubt> doubts_;
  std::vector<Score> scores_;
  /// Whether a selection fell otherwise because of an approximation, and not of rounding.
  bool is_approximated_ = false;
};

}  // namespace

std::vector<Explanation> explain(std::span<const size_t> outputs, std::span<const double> usual_sizes,
                                 const SideRun& reference, const SideRun& candidate,
                                 const Tolerance& tolerance) {
  return RoundingExplainer(outputs, reference, candidate, tolerance).run(usual_sizes);
}

}  // namespace graft
