#include "engine/verify/trials/trials.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/base/error.h"
#include "engine/base/hash.h"
#include "engine/base/vectors.h"
#include "engine/tensor/convert.h"
#include "engine/verify/steering/decisions.h"
#include "engine/verify/trials/call_recorder.h"

namespace graft {
namespace {

/// What is tried in each layout when the reference fails.
constexpr std::array fallback_styles{Style::small_positive, Style::tiny, Style::mixed};

/// Gives the user's shapes to their inputs, and their sizes to the unknown dimensions of the others.
std::vector<InputSpec> shaped_as_given(const InputPlan& plan) {
  std::vector<InputSpec> specs = plan.specs;
  std::map<int, int64_t> size_by_axis;
  for (size_t i = 0; i < specs.size(); ++i) {
    if (!plan.given[i].valid()) continue;
    for (int axis = 0; axis < plan.given[i].rank(); ++axis) {
      if (specs[i].shape.dim(axis) == unknown_dim) size_by_axis.emplace(axis, plan.given[i].dim(axis));
    }
    specs[i].shape = plan.given[i].dims();
  }
  for (InputSpec& spec : specs) {
    if (!spec.shape.has_rank()) continue;
    Dims dims = spec.shape.dims();
    for (const auto& [axis, size] : size_by_axis) {
      if (axis < std::ssize(dims) && dims[axis] == unknown_dim) dims[axis] = size;
    }
    spec.shape = dims;
  }
  return specs;
}

/// Batches differ in size, so only the elements that both have count.
bool starts_differently(const Tensor& a, const Tensor& b) {
  const Dims common{std::min(a.size(), b.size())};
  return !identical(a.part(0, common), b.part(0, common));
}

class TrialSeries {
 public:
  TrialSeries(const ModelPair& pair, std::vector<InputPlan> plans, const TrialOptions& options)
      : pair_(pair),
        options_(options),
        sides_(pair, options.tolerance, options.seed, options.effort),
        random_(hash_combine(options.seed, 1)) {
    for (size_t entry = 0; entry < plans.size(); ++entry) {
      const int attempts = (layout_count(plans[entry].specs) + 2) * static_cast<int>(fallback_styles.size());
      if (plans[entry].declared.empty()) plans[entry].declared = plans[entry].specs;
      entries_.push_back({std::move(plans[entry]), 0, attempts});
      report_.outputs.emplace_back(pair.entry_points[entry].outputs.size());
    }
    if (options.steers) {
      const auto specs = mapped(
          entries_, [](const Entry& entry) { return std::span<const InputSpec>(entry.plan.declared); });
      // Whoever allows for an approximation in float16 has given up its range.
      const Tolerance& allowed = options.tolerance;
      const bool tries_overflow = allowed.of_peak == 0 && allowed.atol == 0 && allowed.rtol == 0;
      decisions_.emplace(
          std::array{calls_of(&Counterpart::reference), calls_of(&Counterpart::result)}, specs,
          Decisions::Options{options.counts, options.seed, options.combinations, tries_overflow});
    }
  }

  TrialReport run() && {
    for (int round = 0; !report_.difference && wants_round(round); ++round) {
      report_progress("trial", round + 1);
      bool ran = false;
      for (size_t entry = 0; entry < entries_.size() && !report_.difference; ++entry)
        ran |= try_entry(entry, round);
      report_.trials += ran ? 1 : 0;
    }
    if (!report_.difference) report_.calls = sides_.history();
    if (decisions_) steer();
    report_.reference_coverage = sides_.reference_coverage();
    report_.candidate_coverage = sides_.candidate_coverage();
    return std::move(report_);
  }

 private:
  struct Entry {
    InputPlan plan;
    /// The last that worked.
    int layout;
    int attempts_left;
    /// Solving for shapes is given up once it has changed nothing this often.
    int vain_fits_left = 3;
  };
  enum class Attempt { ran, ran_in_part, failed, unsupported };
  /// Oversized inputs give oversized results, whose absolute errors would say nothing of the model in use.
  /// Steered ones often lie on a tie, where instability is no news.
  enum class Purpose { ordinary, oversized, steered };

  std::vector<CalledModel> calls_of(std::string Counterpart::* side) const {
    return mapped(pair_.entry_points,
                  [&](const EntryPoint& entry) { return called_by(entry, pair_.model(side), side); });
  }

  bool is_out_of_work() const { return options_.effort != nullptr && options_.effort->is_spent(); }

  void report_progress(std::string_view what, int64_t number) const {
    if (options_.reports) options_.effort->report(fmt::format("{} {}", what, number));
  }

  void steer() {
    const int64_t ordinary_work = sides_.work();
    const int64_t run_work = ordinary_work / std::max(report_.trials, 1);
    while (!report_.difference && !decisions_->is_over() && !is_out_of_work()) {
      const int64_t earlier_work = decisions_->work();
      const bool has_spare_work =
          sides_.work() - ordinary_work + earlier_work + run_work <= options_.spare_work;
      std::optional<Decisions::Proposal> proposal = decisions_->propose(has_spare_work);
      if (options_.effort != nullptr) options_.effort->spend(decisions_->work() - earlier_work);
      if (!proposal) continue;
      report_progress("steered run", ++report_.steered_runs);
      const std::vector<InputSpec>& specs = entries_[proposal->entry].plan.declared;
      // Inputs that were steered to other sizes may have to take their neighbours along.
      if (proposal->is_resized) fit(proposal->entry, specs, Style::mixed, proposal->inputs);
      must_run_ = proposal->tries_text;
      run_and_record({proposal->entry, std::move(proposal->inputs), true}, Purpose::steered);
    }
    report_.decisions = decisions_->tally();
    const auto has_agreed = [](const OutputTally& tally) { return tally.agreed; };
    const auto never_ran = [](const OutputTally& tally) {
      return !tally.agreed && tally.obstacle == OutputResult::Kind::unsupported;
    };
    if (!unsupported_input_.empty() && has_output(has_agreed) && !has_output(never_ran))
      report_.decisions.gap = "the sides could not be compared on some inputs: " + unsupported_input_;
  }

  bool wants_round(int round) {
    constexpr int64_t extra_work = 4;
    constexpr int least_extra = 3;
    if (round > 0 && is_out_of_work()) return false;
    if (round > 0 && report_.trials == 0 && round >= options_.most_failed_rounds) return false;
    if (round < options_.least) return true;
    const int64_t after_next = sides_.work() + sides_.work() / round;
    if (round < options_.most && after_next <= options_.work) return true;
    if (round >= options_.most + options_.most_extra) return false;
    const bool is_costly = after_next > extra_work * options_.work;
    if (is_costly && round >= options_.least + least_extra) return false;
    if (has_output([](const OutputTally& tally) {
          return !tally.agreed && tally.obstacle != OutputResult::Kind::unsupported;
        }))
      return true;
    const auto has_stuck_output = [](const std::vector<OutputTally>& tallies) {
      return std::ranges::any_of(tallies, [&](const OutputTally& tally) { return is_stuck(tally, tallies); });
    };
    const bool wants_more = std::ranges::any_of(report_.outputs, has_stuck_output) ||
                            (options_.wants_more && options_.wants_more(sides_));
    report_.did_not_insist = wants_more && is_costly && !options_.insists;
    return wants_more && !report_.did_not_insist;
  }

  bool has_output(bool (*test)(const OutputTally&)) const {
    return std::ranges::any_of(report_.outputs,
                               [&](const auto& tallies) { return std::ranges::any_of(tallies, test); });
  }

  /// Whether any output was computed.
  bool try_entry(size_t index, int round) {
    Entry& entry = entries_[index];
    if (options_.varies_layout) entry.layout = round * 7 % layout_count(entry.plan.specs);
    Recipe recipe{options_.styles[round % options_.styles.size()], round, entry.layout,
                  options_.varies_layout};
    if (round == 0 && !entry.plan.given.empty()) return try_given(index, recipe);
    Attempt best = attempt(index, entry.plan.specs, recipe);
    if (best == Attempt::ran || best == Attempt::unsupported) return best == Attempt::ran;
    if (!entry.plan.given.empty()) entry.plan.specs = shaped_as_given(entry.plan);
    const int layouts = layout_count(entry.plan.specs);
    for (int step = 0; step < layouts * std::ssize(fallback_styles) && entry.attempts_left > 0; ++step) {
      if (report_.difference) return true;
      recipe.style = fallback_styles[step / layouts];
      recipe.layout = (entry.layout + step) % layouts;
      const Attempt outcome = attempt(index, entry.plan.specs, recipe);
      best = std::min(best, outcome);
      if (outcome == Attempt::ran || outcome == Attempt::unsupported) {
        entry.layout = recipe.layout;
        break;
      }
      --entry.attempts_left;
    }
    return best <= Attempt::ran_in_part;
  }

  bool try_given(size_t index, Recipe recipe) {
    const InputPlan& plan = entries_[index].plan;
    std::vector<InputSpec> specs = shaped_as_given(plan);
    for (size_t i = 0; i < specs.size(); ++i) specs[i].value = plan.given[i];
    Attempt outcome = attempt(index, specs, recipe);
    recipe.style = Style::small_positive;
    for (; outcome == Attempt::failed && recipe.layout < layout_count(specs); ++recipe.layout) {
      outcome = attempt(index, specs, recipe);
    }
    if (outcome == Attempt::failed)
      fail("the model does not run on the given feeds: {}", report_.outputs[index][0].reason);
    return outcome != Attempt::unsupported;
  }

  bool fit(size_t index, std::span<const InputSpec> specs, Style style, Tensors& inputs) {
    const CalledModel called = called_by(pair_.entry_points[index], pair_.reference, &Counterpart::reference);
    std::optional<Tensors> fitted = with_fitting_shapes(called, specs, inputs, style, random_);
    // The solver goes over the graph some dozens of times.
    if (options_.effort != nullptr)
      options_.effort->spend(30 * work_of_node * static_cast<int64_t>(pair_.reference.graph.size()));
    if (fitted) inputs = std::move(*fitted);
    return fitted.has_value();
  }

  Attempt attempt(size_t index, std::span<const InputSpec> specs, const Recipe& recipe) {
    const Purpose purpose = recipe.style == Style::large ? Purpose::oversized : Purpose::ordinary;
    try {
      if (const std::string obstacle = obstacle_to_drawing(specs); !obstacle.empty())
        throw Unsupported(obstacle);
      Tensors inputs = draw_inputs(specs, recipe, random_);
      const Attempt outcome = run_and_record({index, inputs}, purpose);
      int& vain_fits_left = entries_[index].vain_fits_left;
      if ((outcome == Attempt::ran && !was_empty_) || outcome == Attempt::unsupported ||
          vain_fits_left == 0 || report_.difference)
        return outcome;
      if (fit(index, specs, recipe.style, inputs))
        return std::min(outcome, run_and_record({index, inputs}, purpose));
      --vain_fits_left;
      return outcome;
    } catch (const Unsupported& error) {
      for (OutputTally& tally : report_.outputs[index])
        record({OutputResult::Kind::unsupported, error.what()}, purpose, tally);
      return Attempt::unsupported;
    }
  }

  /// A tape follows only the inputs that may be changed.
  std::vector<OutputResult> run_taped(const ModelCall& call) {
    Tensors free = call.inputs;
    for (size_t i = 0; i < free.size(); ++i) {
      if (entries_[call.entry].plan.declared[i].value.valid()) free[i] = {};
    }
    TapedRun run{call.entry, call.inputs, {Tape(free), Tape(free)}};
    std::vector<OutputResult> results = sides_.run(call, run.tapes);
    const auto has = [&](OutputResult::Kind kind) {
      return std::ranges::count(results, kind, &OutputResult::kind) > 0;
    };
    if (has(OutputResult::Kind::differed)) return results;
    using enum Decisions::Outcome;
    const bool is_unclear = has(OutputResult::Kind::unstable) ||
                            !(has(OutputResult::Kind::agreed) || has(OutputResult::Kind::inconclusive));
    decisions_->note(std::move(run), has(OutputResult::Kind::failed)   ? rejected
                                     : is_unclear                      ? unclear
                                     : has(OutputResult::Kind::agreed) ? agreed
                                                                       : showed_little);
    for (const OutputResult& result : results) {
      const bool leaves_gap =
          result.is_one_sided || (must_run_ && result.kind == OutputResult::Kind::unsupported);
      if (leaves_gap && !is_out_of_work()) unsupported_input_ = result.reason;
    }
    return results;
  }

  void note_sizes(const ModelCall& call) {
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      const Dims& dims = call.inputs[i].dims();
      if (!call.inputs[i].valid()) continue;
      auto& [least, most] =
          report_.input_sizes.try_emplace(entries_[call.entry].plan.declared[i].label, dims, dims)
              .first->second;
      for (size_t axis = 0; axis < dims.size() && dims.size() == least.size(); ++axis)
        std::tie(least[axis], most[axis]) =
            std::pair(std::min(least[axis], dims[axis]), std::max(most[axis], dims[axis]));
    }
  }

  Attempt run_and_record(const ModelCall& call, Purpose purpose) {
    const std::vector<OutputResult> results = decisions_ ? run_taped(call) : sides_.run(call);
    if (options_.recorder != nullptr)
      options_.recorder->note(call, purpose == Purpose::ordinary, results, sides_);
    for (size_t i = 0; i < results.size(); ++i) record(results[i], purpose, report_.outputs[call.entry][i]);
    const auto count = [&](OutputResult::Kind kind) {
      return std::ranges::count(results, kind, &OutputResult::kind);
    };
    if (count(OutputResult::Kind::agreed) > 0) note_sizes(call);
    const auto unstable = std::ranges::find_if(results, [](const OutputResult& each) {
      return each.kind == OutputResult::Kind::unstable && !each.exceeds_tolerance;
    });
    if (purpose != Purpose::steered && unstable != results.end()) {
      ++report_.unstable;
      report_.instability = unstable->reason;
    }
    was_empty_ = std::ranges::any_of(
        results, [](const OutputResult& each) { return each.value.valid() && each.value.size() == 0; });
    const auto failed = count(OutputResult::Kind::failed);
    const bool computed_any = failed + count(OutputResult::Kind::unsupported) < std::ssize(results);
    if (failed == 0) return computed_any ? Attempt::ran : Attempt::unsupported;
    return computed_any ? Attempt::ran_in_part : Attempt::failed;
  }

  void record(const OutputResult& result, Purpose purpose, OutputTally& tally) {
    report_.is_exact = report_.is_exact && result.comparison.is_exact;
    if (purpose == Purpose::ordinary || result.kind == OutputResult::Kind::differed ||
        result.exceeds_tolerance) {
      tally.max_error = std::max(tally.max_error, result.comparison.max_error);
      if (options_.reports) tally.errors.add(result.outputs[0], result.outputs[1]);
    }
    if (result.kind == OutputResult::Kind::differed) {
      tally.obstacle = result.kind;
      if (report_.difference) return;
      report_.difference = result.comparison.difference;
      report_.difference->trial = report_.trials;
      report_.calls = sides_.history();
    } else if (result.kind == OutputResult::Kind::agreed) {
      if (!tally.agreed) tally.first_value = result.value;
      tally.agreed = true;
      const auto& [expected, actual] = result.outputs;
      if (purpose == Purpose::ordinary && options_.tolerance.of_peak > 0 && is_floating(expected.dtype()))
        tally.columns.add(expected, actual);
      tally.varied =
          tally.varied || !result.value.valid() || starts_differently(tally.first_value, result.value);
    } else if (result.exceeds_tolerance) {
      tally.exceeded = true;
    } else if (tally.reason.empty() || result.kind < tally.obstacle) {
      tally.obstacle = result.kind;
      tally.reason = result.reason;
    }
  }

  const ModelPair& pair_;
  const TrialOptions& options_;
  SideBySide sides_;
  Random random_;
  std::vector<Entry> entries_;
  std::optional<Decisions> decisions_;
  /// Whether an output of the last run had no elements.
  bool was_empty_ = false;
  /// Whether the run under way leaves a gap even if the interpreter can run neither side.
  bool must_run_ = false;
  /// Why the interpreter could not compare the sides on an input that might have told them apart.
  std::string unsupported_input_;
  TrialReport report_;
};

}  // namespace

bool is_stuck(const OutputTally& tally, std::span<const OutputTally> of_entry) {
  if (!tally.agreed || tally.varied) return false;
  if (std::ranges::none_of(of_entry, &OutputTally::varied)) return true;
  const auto is_count = [](double value) { return value > 1 && value == std::round(value); };
  return is_floating(tally.first_value.dtype()) &&
         !std::ranges::all_of(to_doubles(tally.first_value), is_count);
}

TrialReport run_trials(const ModelPair& pair, std::vector<InputPlan> plans, const TrialOptions& options) {
  return TrialSeries(pair, std::move(plans), options).run();
}

}  // namespace graft
