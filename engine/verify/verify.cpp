#include "engine/verify/verify.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/base/error.h"
#include "engine/base/parallel.h"
#include "engine/base/text.h"
#include "engine/freeze/steps/step.h"
#include "engine/ops/traits.h"
#include "engine/verify/blame.h"
#include "engine/verify/expanded_rewrite.h"
#include "engine/verify/stand_ins.h"
#include "engine/verify/trials/idle_nodes.h"
#include "engine/verify/trials/used_feeds.h"

namespace graft {
namespace {

/// Checks a rewrite: first its firings one by one, then the two models whole.
class RewriteCheck {
 public:
  RewriteCheck(const ExpandedRewrite& expanded, const Journal& journal, const VerifyOptions& options)
      : expanded_(expanded),
        frozen_(expanded.frozen()),
        result_(expanded.result()),
        journal_(journal),
        options_(options),
        effort_(options),
        trials_{options, {}, effort_},
        plans_(plan_inputs(frozen_.model, frozen_.entry_points, &Counterpart::result, options.feeds)),
        frozen_entries_(frozen_.entry_points) {
    for (EntryPoint& entry : frozen_entries_) {
      for (Counterpart& input : entry.inputs) input.reference = input.result;
      for (Counterpart& output : entry.outputs) output.reference = output.result;
    }
    for (size_t index = 0; index < journal.firings().size(); ++index) {
      if (journal.firings()[index].round > 0) rule_firings_.push_back(index);
    }
  }

  Verdict run() {
    if (may_try_models_early()) {
      const auto check = [&] {
        check_firings();
        effort_.report("trials");
      };
      in_parallel(check, [&] { try_models_early(); });
    } else {
      check_firings();
    }
    trials_.tolerance = chosen_tolerance(options_, model_tolerance(is_exact_));
    trials_.insists = !unchecked_.empty();
    Verdict verdict = judge_models();
    for (const auto& [rule, result] : steered_firings_) {
      verdict.basis.steered_runs += result.steered_runs;
      count_decisions(result.decisions,
                      {fmt::format("where {} fired,", rule->id), fmt::format("in what {} made,", rule->id)},
                      verdict);
    }
    verdict.firings_checked = checked_;
    verdict.firings_unchecked = unchecked_by_reason_;
    if (culprit_) {
      verdict.status = Verdict::Status::different;
      verdict.culprit = culprit_;
    } else if (verdict.status == Verdict::Status::unverified && checked_ > 0) {
      verdict.status = Verdict::Status::partial;
    }
    expanded_.note_in(verdict);
    note_unfinished_search(verdict, effort_);
    verdict.reasons.insert(verdict.reasons.end(), remarks_.begin(), remarks_.end());
    if (options_.used_feeds != nullptr) complete_used_feeds(verdict);
    return verdict;
  }

 private:
  void complete_used_feeds(const Verdict& verdict) const {
    add_extra_calls(pair_with(result_), plans_, trials_, verdict);
    std::set<std::string> changing = changing_rules_;
    if (differs_on_purpose_) changing.insert(rule_firing(*first_change_).rewriter->id);
    options_.used_feeds->changing_rules.assign(changing.begin(), changing.end());
  }

  const Firing& rule_firing(size_t number) const { return journal_.firings()[rule_firings_[number]]; }

  /// Whether freezing has, since the firing before, made functions take values in place of handles.
  bool follows_retyping(size_t number) const {
    if (number == 0) return false;
    const auto steps = journal_.firings().begin();
    return std::any_of(steps + rule_firings_[number - 1], steps + rule_firings_[number],
                       [](const Firing& step) {
                         return step.rewriter == rewriter_of(StepKind::freeze) && !step.function.empty();
                       });
  }

  void check_firings() {
    // Firings know nodes by their ids, which the nodes that expanding adds to one model have in the other.
    const Model& before = expanded_.plain_frozen.model;
    Observations observations(before, expanded_.plain_result, journal_, frozen_.entry_points, plans_);
    FunctionLibrary retyped;
    std::optional<FiringChecker> checker;
    const auto check_with = [&](const FunctionLibrary& functions) {
      checker.emplace(
          functions, &observations,
          FiringChecker::Options{
              .seed = options_.seed, .rtol = options_.rtol, .atol = options_.atol, .effort = &effort_});
    };
    check_with(before.functions);
    constexpr size_t most_at_once = 512;
    for (size_t first = 0; first < rule_firings_.size();) {
      effort_.report(fmt::format("firing {} of {}", first + 1, rule_firings_.size()));
      if (follows_retyping(first))
        check_with(retyped = expanded_.replay(static_cast<int64_t>(first) + 1).functions);
      std::vector<const Firing*> batch = {&rule_firing(first)};
      const size_t end = std::min(first + most_at_once, rule_firings_.size());
      for (size_t next = first + 1; next < end && !follows_retyping(next); ++next)
        batch.push_back(&rule_firing(next));
      for (const FiringResult& result : checker->check_all(batch)) take_result(first++, result);
    }
  }

  void take_result(size_t number, const FiringResult& result) {
    const Firing& firing = rule_firing(number);
    const Rewriter& rule = *firing.rewriter;
    ++(result.obstacle.empty() ? checked_ : unchecked_by_reason_[result.obstacle]);
    is_exact_ = is_exact_ && result.is_exact && rule.numerics == Numerics::exact;
    if (!result.obstacle.empty()) {
      unchecked_.push_back(&firing);
    } else if (!result.decisions.empty() || result.steered_runs > 0) {
      steered_firings_.emplace_back(&rule, result);
    }
    if (rule.numerics == Numerics::approximate && rule.tolerance > most_drift) loose_rules_.insert(rule.id);
    if (rule.numerics == Numerics::changes) {
      first_change_ = first_change_.value_or(number);
      if (result.fault || (!result.obstacle.empty() && replaces_values(firing)))
        changing_rules_.insert(rule.id);
    } else if (result.fault && !culprit_) {
      blame_firing(number, result.fault.get());
    }
  }

  /// And does not only drop edges or effects, which the whole model shows.
  static bool replaces_values(const Firing& firing) {
    return !firing.evidence || !firing.evidence->before.results.empty();
  }

  TrialReport try_models(ModelTrialOptions trials) const {
    const ModelPair frozen = frozen_pair_with(result_);
    if (!frozen_.reference->functions.empty() || !frozen_.reference->variables.empty())
      trials.frozen = &frozen;
    return run_model_trials(pair_with(result_), plans_, trials);
  }

  /// The models' tolerance waits for the firings only if all their rules are exact. A large model has no
  /// need: its ops keep the cores busy, and its memory is better spared.
  bool may_try_models_early() const {
    constexpr int64_t most_bytes = 64 << 20;
    const auto rounds = [&](size_t index) {
      return journal_.firings()[index].rewriter->numerics != Numerics::exact;
    };
    if (options_.used_feeds != nullptr || std::ranges::none_of(rule_firings_, rounds)) return false;
    int64_t bytes = 0;
    for (const NodeId id : result_.graph.nodes()) {
      const Constant* constant = constant_of(result_.graph.node(id));
      if (constant != nullptr) bytes += std::min(constant->byte_size(), most_bytes);
    }
    return bytes < most_bytes;
  }

  /// Beside the firings, as if each will be checked and leave enough of the budget. If not, this goes unused.
  void try_models_early() {
    VerifyOptions silent = options_;
    silent.on_progress = {};
    // Little, since it may be lost.
    silent.budget = std::min(options_.budget / 8, 2.0);
    Effort effort(silent);
    ModelTrialOptions trials{silent, chosen_tolerance(options_, model_tolerance(false)), effort};
    trials.insists = false;
    TrialReport report = try_models(trials);
    if (!effort.is_spent()) early_report_ = std::move(report);
    early_work_ = effort.spent();
  }

  Verdict judge_models() {
    const ModelPair frozen = frozen_pair_with(result_);
    const bool early_ones_hold =
        early_report_ && !(trials_.insists && early_report_->did_not_insist) && effort_.allows(early_work_);
    if (early_ones_hold) effort_.spend(early_work_);
    const TrialReport report = early_ones_hold ? std::move(*early_report_) : try_models(trials_);
    if (report.difference && !culprit_) return explain_difference(report);
    if (culprit_ || !met_unsupported(report)) return judge(report, frozen, plans_);
    has_stand_ins_ = true;
    return judge_with_stand_ins(frozen, plans_,
                                [&](const ModelPair& pair, const std::vector<InputPlan>& plans) {
                                  return judge(run_model_trials(pair, plans, trials_), pair, plans);
                                });
  }

  void blame_firing(size_t number, const FiringFault* fault) {
    culprit_ = blame(rule_firing(number), static_cast<int64_t>(rule_firings_[number]), fault);
    if (fault != nullptr && fault->is_only_rounding) remarks_.push_back(rounding_hint(culprit_->rule));
  }

  Tolerance model_tolerance(bool is_exact) const {
    constexpr double amplification = 4;
    if (is_exact) return {.units = 2, .short_units = 1};
    Tolerance tolerance = Tolerance::of_rounded_model();
    double loosest = 0;
    for (const size_t index : rule_firings_) {
      const Rewriter& rule = *journal_.firings()[index].rewriter;
      if (rule.numerics != Numerics::approximate) continue;
      tolerance.of_peak += amplification * rule.tolerance;
      loosest = std::max(loosest, rule.tolerance);
    }
    tolerance.of_peak = std::min(tolerance.of_peak, std::max(most_drift, loosest));
    tolerance.is_estimate = tolerance.of_peak > 0;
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
    ModelPair pair{*frozen_.reference, candidate, frozen_.entry_points,
                   frozen_pair_with(candidate).random_names};
    if (pair.random_names.empty()) return pair;
    const std::map<std::string, std::string> loaded = names_as_loaded();
    for (auto& [name, drawn_under] : pair.random_names) {
      if (loaded.contains(drawn_under)) drawn_under = loaded.at(drawn_under);
    }
    return pair;
  }

  ModelPair frozen_pair_with(const Model& candidate) const {
    ModelPair pair{frozen_.model, candidate, frozen_entries_};
    const Graph& frozen = frozen_.model.graph;
    for (const NodeId id : candidate.graph.nodes()) {
      if (candidate.graph.node(id).op->has(Trait::random) && frozen.contains(id))
        pair.random_names[candidate.graph.name(id)] = frozen.name(id);
    }
    return pair;
  }

  bool differs_after(size_t firings, const TrialReport& report) const {
    const auto differs = [&](const Model& model) {
      return difference_after(pair_with(model), report.calls, trials_.tolerance, options_.seed).has_value();
    };
    return firings == 0 ? differs(frozen_.model) : differs(expanded_.replay(static_cast<int64_t>(firings)));
  }

  /// No firing fails by itself, yet the outputs differ.
  Verdict explain_difference(const TrialReport& report) {
    size_t bad = first_change_.value_or(rule_firings_.size());
    if (first_change_ && !differs_after(bad, report)) return judge_until_change();
    Verdict verdict = verdict_of(report, frozen_.entry_points, trials_);
    if (bad == 0 || differs_after(0, report)) {
      verdict.reasons.emplace_back("the model differs once it is frozen, before any rule has fired");
      return verdict;
    }
    for (size_t good = 0; good + 1 < bad;) {
      const size_t middle = good + (bad - good) / 2;
      (differs_after(middle, report) ? bad : good) = middle;
    }
    blame_firing(bad - 1, nullptr);
    if (trials_.tolerance.of_peak > 0) {
      remarks_.emplace_back(
          "each firing is within its rule's tolerance, but the model magnifies the errors; to accept that, "
          "give --atol");
    }
    return verdict;
  }

  /// The outputs are meant to differ, so the models are compared as they were before that.
  Verdict judge_until_change() {
    const Model unchanged = expanded_.replay(static_cast<int64_t>(*first_change_));
    const size_t calls_of_result = options_.used_feeds != nullptr ? options_.used_feeds->calls.size() : 0;
    const TrialReport report = run_model_trials(pair_with(unchanged), plans_, trials_);
    if (report.difference) return explain_difference(report);
    differs_on_purpose_ = true;
    if (options_.used_feeds != nullptr) {
      for (UsedCall& call : std::span(options_.used_feeds->calls).subspan(calls_of_result))
        std::ranges::fill(call.outcomes, UsedCall::Outcome::not_compared);
    }
    Verdict verdict = verdict_of(report, frozen_.entry_points, trials_);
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

  /// `frozen` is the pair of the report, with the frozen model as its reference.
  Verdict judge(const TrialReport& report, const ModelPair& frozen, const std::vector<InputPlan>& plans) {
    Verdict verdict = verdict_of(report, frozen.entry_points, trials_);
    if (report.difference && first_change_ && !culprit_) return judge_until_change();
    if (report.difference || culprit_) return verdict;
    const auto name_rules = [&](const std::set<std::string>& rules, std::string_view what) {
      if (!rules.empty())
        note_gap(verdict, fmt::format("{} {}", what, list_some(std::vector(rules.begin(), rules.end()))));
    };
    name_rules(changing_rules_, "the meaning was changed on purpose ('numerics: changes') by");
    name_rules(loose_rules_,
               fmt::format("agreement shows nothing within a tolerance above {}, as stated by", most_drift));
    if (report.is_same) return verdict;
    if (report.unstable > 0) {
      // Firings that each pass by themselves within rounding explain it; otherwise it may be a fault.
      verdict.reasons.push_back(describe_instability(report));
      if (!unchecked_.empty()) note_gap(verdict, "and not every firing was checked by itself");
      if (trials_.tolerance.of_peak > 0) note_gap(verdict, "and some rules only approximate");
    }
    if (verdict.status == Verdict::Status::unverified) return verdict;
    if (const int64_t hidden = count_unseen_firings(report); hidden > 0) {
      note_gap(verdict,
               fmt::format("{} could not be checked alone, and the outputs that were compared do not show {}",
                           counted(hidden, "firing"), hidden == 1 ? "it" : "them"));
    }
    return steer_at_unchecked_firings(std::move(verdict), frozen, plans);
  }

  /// The decisions of a firing that could not run by itself are sought through the whole model.
  Verdict steer_at_unchecked_firings(Verdict verdict, const ModelPair& frozen,
                                     const std::vector<InputPlan>& plans) {
    NodePlaces places;
    for (const Firing* firing : unchecked_) {
      if (!firing->evidence || !replaces_values(*firing) || firing->rewriter->numerics == Numerics::changes)
        continue;
      for (const Excerpt* side : {&firing->evidence->before, &firing->evidence->after}) {
        for (const Excerpt::Entry& entry : side->nodes) places.emplace(firing->function, entry.id);
      }
    }
    if (places.empty() || !changing_rules_.empty()) return verdict;
    expanded_.add_parts(places);
    ModelTrialOptions trials = trials_;
    trials.steers = true;
    trials.counts = [&](const std::string& function, NodeId id) { return places.contains({function, id}); };
    const TrialReport report = run_model_trials(frozen, plans, trials);
    if (report.difference) {
      return has_stand_ins_ ? verdict_of(report, frozen.entry_points, trials) : explain_difference(report);
    }
    note_excesses(report, frozen.entry_points, verdict);
    verdict.basis.steered_runs += report.steered_runs;
    count_decisions(report.decisions, {"in the original,", "in the result,"}, verdict);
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

  const ExpandedRewrite& expanded_;
  const Frozen& frozen_;
  const Model& result_;
  const Journal& journal_;
  const VerifyOptions& options_;
  Effort effort_;
  ModelTrialOptions trials_;
  std::vector<InputPlan> plans_;
  /// With the frozen model as the reference.
  std::vector<EntryPoint> frozen_entries_;
  /// Places in the journal. A firing's number is its place in this list.
  std::vector<size_t> rule_firings_;

  std::optional<TrialReport> early_report_;
  int64_t early_work_ = 0;

  int64_t checked_ = 0;
  std::map<std::string, int64_t> unchecked_by_reason_;
  std::vector<const Firing*> unchecked_;
  std::optional<size_t> first_change_;
  /// Those marked `changes` whose firings did not pass, and those whose tolerance is too wide.
  std::set<std::string> changing_rules_;
  std::set<std::string> loose_rules_;
  bool differs_on_purpose_ = false;
  bool is_exact_ = true;
  /// Then the calls of a report do not fit the model as it was loaded, so no firing can be blamed by them.
  bool has_stand_ins_ = false;
  std::vector<std::pair<const Rewriter*, FiringResult>> steered_firings_;
  std::optional<Culprit> culprit_;
  std::vector<std::string> remarks_;
};

}  // namespace

Verdict verify(const Frozen& frozen, const Model& result, const Journal& journal, const Replay& replay,
               const VerifyOptions& options) {
  if (options.mode == VerifyOptions::Mode::off) return {};
  if (!frozen.reference) fail("verifying needs the model as loaded: set FreezeOptions::keep_reference");
  if (options.used_feeds != nullptr)
    *options.used_feeds = {frozen.entry_points, frozen.setup, result.boundary.initializers};
  const ExpandedRewrite expanded(frozen, result, journal, replay);
  return RewriteCheck(expanded, journal, options).run();
}

}  // namespace graft
