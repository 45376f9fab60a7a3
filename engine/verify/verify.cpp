#include "engine/verify/verify.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/ops/traits.h"
#include "engine/verify/blame.h"
#include "engine/verify/trials/model_trials.h"

namespace graft {
namespace {

/// Checks a rewrite: first its firings one by one, then the two models whole.
class RewriteCheck {
 public:
  RewriteCheck(const Frozen& frozen, const Model& result, const Journal& journal, const Replay& replay,
               const VerifyOptions& options)
      : frozen_(frozen),
        result_(result),
        journal_(journal),
        replay_(replay),
        options_(options),
        plans_(plan_inputs(frozen.model, frozen.entry_points, &Counterpart::result, options.feeds)) {
    for (size_t index = 0; index < journal.firings().size(); ++index) {
      if (journal.firings()[index].round > 0) rule_firings_.push_back(index);
    }
  }

  Verdict run() {
    check_firings();
    tolerance_ = chosen_tolerance(options_, model_tolerance());
    TrialReport report = run_model_trials(pair_with(result_), plans_, tolerance_, options_);
    Verdict verdict = report.difference && !culprit_ ? explain_difference(report) : judge(report);
    verdict.firings_checked = checked_;
    verdict.firings_unchecked = unchecked_by_reason_;
    if (culprit_) {
      verdict.status = Verdict::Status::different;
      verdict.culprit = culprit_;
    } else if (verdict.status == Verdict::Status::unverified && checked_ > 0) {
      verdict.status = Verdict::Status::partial;
    }
    verdict.reasons.insert(verdict.reasons.end(), remarks_.begin(), remarks_.end());
    return verdict;
  }

 private:
  const Firing& rule_firing(size_t number) const { return journal_.firings()[rule_firings_[number]]; }

  void check_firings() {
    Observations observations(frozen_.model, result_, journal_, frozen_.entry_points, plans_);
    FiringChecker checker(frozen_.model.functions, &observations,
                          {.seed = options_.seed, .rtol = options_.rtol, .atol = options_.atol});
    for (size_t number = 0; number < rule_firings_.size(); ++number) {
      const Firing& firing = rule_firing(number);
      const FiringResult result = checker.check(firing);
      if (firing.rewriter->numerics == Numerics::changes) {
        if (!first_change_) first_change_ = number;
        changing_rules_.insert(firing.rewriter->id);
      } else if (!result.obstacle.empty()) {
        unchecked_.push_back(&firing);
      }
      ++(result.obstacle.empty() ? checked_ : unchecked_by_reason_[result.obstacle]);
      is_exact_ = is_exact_ && result.is_exact && firing.rewriter->numerics == Numerics::exact;
      if (result.fault && !culprit_) blame_firing(number, result.fault.get());
    }
  }

  void blame_firing(size_t number, const FiringFault* fault) {
    culprit_ = blame(rule_firing(number), static_cast<int64_t>(rule_firings_[number]), fault);
    if (fault != nullptr && fault->is_only_rounding) remarks_.push_back(rounding_hint(culprit_->rule));
  }

  Tolerance model_tolerance() const {
    // Beyond this, agreement would mean nothing.
    constexpr double most_drift = 0.25;
    constexpr double amplification = 4;
    if (is_exact_) return {.units = 2, .short_units = 1};
    Tolerance tolerance = Tolerance::of_rounded_model();
    double loosest = 0;
    for (const size_t index : rule_firings_) {
      const Rewriter& rule = *journal_.firings()[index].rewriter;
      if (rule.numerics != Numerics::approximate) continue;
      tolerance.of_peak += amplification * rule.tolerance;
      loosest = std::max(loosest, rule.tolerance);
    }
    tolerance.of_peak = std::min(tolerance.of_peak, std::max(most_drift, loosest));
    tolerance.approximation = loosest;
    return tolerance;
  }

  /// The name that a node of the frozen model had as it was loaded.
  std::map<std::string, std::string> names_as_loaded() const {
    std::map<std::string, std::string> names;
    for (const Firing& step : journal_.firings()) {
      if (step.round > 0) break;
      const std::set<std::string_view> added(step.added.begin(), step.added.end());
      for (const auto& [was, is] : step.successors) {
        if (added.contains(is)) names[is] = names.contains(was) ? names[was] : was;
      }
    }
    return names;
  }

  ModelPair pair_with(const Model& candidate) const {
    ModelPair pair{*frozen_.reference, candidate, frozen_.entry_points};
    std::optional<std::map<std::string, std::string>> loaded;
    const Graph& frozen = frozen_.model.graph;
    for (const NodeId id : candidate.graph.nodes()) {
      const Node& node = candidate.graph.node(id);
      if (!node.op->has(Trait::random)) continue;
      if (!loaded) loaded = names_as_loaded();
      const std::string& name = frozen.contains(id) ? frozen.name(id) : node.name;
      pair.random_names[node.name] = loaded->contains(name) ? loaded->at(name) : name;
    }
    return pair;
  }

  bool differs_after(size_t firings, const TrialReport& report) const {
    const auto differs = [&](const Model& model) {
      return difference_after(pair_with(model), report.calls, tolerance_, options_.seed).has_value();
    };
    return firings == 0 ? differs(frozen_.model) : differs(replay_(static_cast<int64_t>(firings)));
  }

  /// No firing fails by itself, yet the outputs differ.
  Verdict explain_difference(const TrialReport& report) {
    size_t bad = first_change_.value_or(rule_firings_.size());
    if (first_change_ && !differs_after(bad, report)) return judge_until_change();
    Verdict verdict = verdict_of(report, frozen_.entry_points, options_.seed);
    if (bad == 0 || differs_after(0, report)) {
      verdict.reasons.emplace_back("the model differs once it is frozen, before any rule has fired");
      return verdict;
    }
    for (size_t good = 0; good + 1 < bad;) {
      const size_t middle = good + (bad - good) / 2;
      (differs_after(middle, report) ? bad : good) = middle;
    }
    blame_firing(bad - 1, nullptr);
    return verdict;
  }

  /// The outputs are meant to differ, so the models are compared as they were before that.
  Verdict judge_until_change() {
    const Model unchanged = replay_(static_cast<int64_t>(*first_change_));
    const TrialReport report = run_model_trials(pair_with(unchanged), plans_, tolerance_, options_);
    if (report.difference) return explain_difference(report);
    Verdict verdict = verdict_of(report, frozen_.entry_points, options_.seed);
    for (OutputCheck& output : verdict.outputs) {
      if (output.checked)
        output = {output.output, output.signature, false,
                  "it was compared only up to the first rule that changes the meaning"};
    }
    note_gap(
        verdict,
        fmt::format(
            "the outputs differ, as {} may make them ('numerics: changes'); they agree until it first fires",
            rule_firing(*first_change_).rewriter->id));
    return verdict;
  }

  Verdict judge(const TrialReport& report) const {
    Verdict verdict = verdict_of(report, frozen_.entry_points, options_.seed);
    if (report.difference || culprit_) return verdict;
    if (!changing_rules_.empty()) {
      const std::vector<std::string> rules(changing_rules_.begin(), changing_rules_.end());
      verdict.reasons.push_back(
          fmt::format("the meaning was changed on purpose by {}; no trial showed it", list_some(rules)));
    }
    if (report.unstable > 0) {
      // Firings that each pass by themselves explain it; otherwise it may be a fault.
      verdict.reasons.push_back(describe_instability(report));
      if (!unchecked_.empty() || !changing_rules_.empty())
        note_gap(verdict, "and not every firing was checked by itself");
    }
    if (const int64_t hidden = count_unseen_firings(report); hidden > 0) {
      note_gap(verdict, fmt::format("{} could not be checked alone, and had no visible effect on the outputs",
                                    counted(hidden, "firing")));
    }
    return verdict;
  }

  /// Those that were not checked by themselves, and of which the outputs prove nothing either.
  int64_t count_unseen_firings(const TrialReport& report) const {
    if (unchecked_.empty()) return 0;
    const auto varied = [](const std::vector<OutputTally>& tallies) {
      return std::ranges::any_of(tallies, &OutputTally::varied);
    };
    if (report.trials > 1 && std::ranges::none_of(report.outputs, varied)) return std::ssize(unchecked_);
    const NodePlaces idle = idle_nodes(result_, report.candidate_coverage);
    return std::ranges::count_if(unchecked_, [&](const Firing* firing) {
      if (!firing->evidence) return !idle.empty();
      const auto is_idle = [&](NodeId id) { return idle.contains({firing->function, id}); };
      const Excerpt& after = firing->evidence->after;
      return std::ranges::any_of(after.results, is_idle, &Port::node) ||
             std::ranges::any_of(after.nodes, is_idle, &Excerpt::Entry::id);
    });
  }

  const Frozen& frozen_;
  const Model& result_;
  const Journal& journal_;
  const Replay& replay_;
  const VerifyOptions& options_;
  std::vector<InputPlan> plans_;
  /// Places in the journal. A firing's number is its place in this list.
  std::vector<size_t> rule_firings_;

  int64_t checked_ = 0;
  std::map<std::string, int64_t> unchecked_by_reason_;
  std::vector<const Firing*> unchecked_;
  std::optional<size_t> first_change_;
  std::set<std::string> changing_rules_;
  bool is_exact_ = true;
  Tolerance tolerance_;
  std::optional<Culprit> culprit_;
  std::vector<std::string> remarks_;
};

}  // namespace

Verdict verify(const Frozen& frozen, const Model& result, const Journal& journal, const Replay& replay,
               const VerifyOptions& options) {
  if (options.mode == VerifyOptions::Mode::off) return {};
  if (!frozen.reference) fail("verifying needs the model as loaded: set FreezeOptions::keep_reference");
  return RewriteCheck(frozen, result, journal, replay, options).run();
}

}  // namespace graft
