#include "engine/verify/trials/trials.h"

#include <algorithm>
#include <array>

#include "engine/base/error.h"
#include "engine/base/hash.h"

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
      : options_(options),
        sides_(pair, options.tolerance, options.seed),
        random_(hash_combine(options.seed, 1)) {
    for (size_t entry = 0; entry < plans.size(); ++entry) {
      const int attempts = (layout_count(plans[entry].specs) + 2) * static_cast<int>(fallback_styles.size());
      entries_.push_back({std::move(plans[entry]), 0, attempts});
      report_.outputs.emplace_back(pair.entry_points[entry].outputs.size());
    }
  }

  TrialReport run() && {
    for (int round = 0; !report_.difference && wants_round(round); ++round) {
      bool ran = false;
      for (size_t entry = 0; entry < entries_.size() && !report_.difference; ++entry)
        ran |= try_entry(entry, round);
      report_.trials += ran ? 1 : 0;
    }
    if (!report_.difference) report_.calls = sides_.history();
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
  };
  enum class Attempt { ran, ran_in_part, failed, unsupported };

  bool wants_round(int round) const {
    constexpr int64_t extra_work = 4;
    constexpr int least_extra = 3;
    if (round > 0 && report_.trials == 0 && round >= options_.most_failed_rounds) return false;
    if (round < options_.least) return true;
    const int64_t after_next = sides_.work() + sides_.work() / round;
    if (round < options_.most && after_next <= options_.work) return true;
    if (round >= options_.most + options_.most_extra) return false;
    if (round >= options_.least + least_extra && after_next > extra_work * options_.work) return false;
    return has_open_output() || (options_.wants_more && options_.wants_more(sides_));
  }

  bool has_open_output() const {
    for (const std::vector<OutputTally>& tallies : report_.outputs) {
      for (const OutputTally& tally : tallies) {
        if (tally.agreed ? !tally.varied : tally.obstacle != OutputResult::Kind::unsupported) return true;
      }
    }
    return false;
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

  Attempt attempt(size_t index, std::span<const InputSpec> specs, const Recipe& recipe) {
    std::vector<OutputResult> results;
    try {
      if (const std::string obstacle = obstacle_to_drawing(specs); !obstacle.empty())
        throw Unsupported(obstacle);
      results = sides_.run({index, draw_inputs(specs, recipe, random_)});
    } catch (const Unsupported& error) {
      results.assign(report_.outputs[index].size(), {OutputResult::Kind::unsupported, error.what()});
    }
    const bool is_ordinary = recipe.style != Style::large;
    for (size_t i = 0; i < results.size(); ++i) record(results[i], is_ordinary, report_.outputs[index][i]);
    const auto count = [&](OutputResult::Kind kind) {
      return std::ranges::count(results, kind, &OutputResult::kind);
    };
    report_.unstable += count(OutputResult::Kind::unstable) > 0 ? 1 : 0;
    const auto failed = count(OutputResult::Kind::failed);
    const bool computed_any = failed + count(OutputResult::Kind::unsupported) < std::ssize(results);
    if (failed == 0) return computed_any ? Attempt::ran : Attempt::unsupported;
    return computed_any ? Attempt::ran_in_part : Attempt::failed;
  }

  void record(const OutputResult& result, bool is_ordinary, OutputTally& tally) {
    report_.is_exact = report_.is_exact && result.comparison.is_exact;
    // Oversized inputs give oversized results, whose absolute errors would say nothing of the model in use.
    if (is_ordinary || result.kind == OutputResult::Kind::differed) {
      tally.max_error = std::max(tally.max_error, result.comparison.max_error);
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
      tally.varied =
          tally.varied || !result.value.valid() || starts_differently(tally.first_value, result.value);
    } else if (tally.reason.empty() || result.kind < tally.obstacle) {
      tally.obstacle = result.kind;
      tally.reason = result.reason;
    }
  }

  const TrialOptions& options_;
  SideBySide sides_;
  Random random_;
  std::vector<Entry> entries_;
  TrialReport report_;
};

}  // namespace

TrialReport run_trials(const ModelPair& pair, std::vector<InputPlan> plans, const TrialOptions& options) {
  return TrialSeries(pair, std::move(plans), options).run();
}

}  // namespace graft
