#include "engine/verify/trials/conclusions.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/base/vectors.h"

namespace graft {
namespace {

std::string describe_obstacle(const OutputTally& tally) {
  if (tally.obstacle == OutputResult::Kind::failed) {
    return fmt::format("the original failed on every generated input ({}); give one with --feeds",
                       tally.reason);
  }
  return tally.obstacle == OutputResult::Kind::unsupported ? tally.reason : "in every trial " + tally.reason;
}

/// "x[1-4, 3]".
std::string describe_sizes(const std::pair<const std::string, std::pair<Dims, Dims>>& input) {
  const auto& [least, most] = input.second;
  std::vector<std::string> axes;
  axes.reserve(least.size());
  for (size_t axis = 0; axis < least.size(); ++axis)
    axes.push_back(least[axis] == most[axis] ? std::to_string(least[axis])
                                             : fmt::format("{}-{}", least[axis], most[axis]));
  return fmt::format("{}[{}]", input.first, join(axes, ", "));
}

void note_ruined_columns(const TrialReport& report, std::span<const EntryPoint> entry_points,
                         const Tolerance& tolerance, Verdict& verdict) {
  for (size_t entry = 0; entry < entry_points.size(); ++entry) {
    for (size_t i = 0; i < report.outputs[entry].size(); ++i) {
      if (const auto ruined = report.outputs[entry][i].columns.describe_ruined(tolerance)) {
        note_gap(
            verdict,
            fmt::format(
                "{} is within the tolerance only by its larger elements: {}; to accept that, give --atol",
                entry_points[entry].outputs[i].label, *ruined));
      }
    }
  }
}

}  // namespace

void note_excesses(const TrialReport& report, std::span<const EntryPoint> entry_points, Verdict& verdict) {
  for (size_t entry = 0; entry < entry_points.size(); ++entry) {
    for (size_t i = 0; i < report.outputs[entry].size(); ++i) {
      const OutputTally& tally = report.outputs[entry][i];
      if (!tally.exceeded) continue;
      note_gap(
          verdict,
          fmt::format("{} exceeds the tolerance: some elements are off by up to {:.2g}, so try it on your "
                      "own data. It kept the tolerance on average, and everywhere before its last activation",
                      entry_points[entry].outputs[i].label, tally.max_error));
    }
  }
}

Verdict verdict_of(const TrialReport& report, std::span<const EntryPoint> entry_points,
                   const ModelTrialOptions& options) {
  Verdict verdict{.seed = options.verifying.seed, .trials = report.trials, .difference = report.difference};
  DType coarsest = DType::invalid;
  for (const std::vector<OutputTally>& tallies : report.outputs) {
    for (const OutputTally& tally : tallies)
      coarsest = std::ranges::max(coarsest, tally.first_value.dtype(), {}, precision_of);
  }
  verdict.basis = {report.nodes, report.same_nodes, mapped(report.input_sizes, describe_sizes),
                   report.trials > 0 ? describe(options.tolerance, coarsest) : "", report.steered_runs};
  std::map<std::string, std::vector<std::string>> unchecked;
  for (size_t entry = 0; entry < entry_points.size(); ++entry) {
    for (size_t i = 0; i < report.outputs[entry].size(); ++i) {
      const OutputTally& tally = report.outputs[entry][i];
      OutputCheck check{
          entry_points[entry].outputs[i].label,
          entry_points[entry].signature,
          tally.agreed || tally.is_same || tally.exceeded || tally.obstacle == OutputResult::Kind::differed,
          {},
          tally.max_error,
          tally.errors.relative_max(),
          tally.errors.relative_mean()};
      if (!check.checked && report.difference) {
        check.reason = "the trials stopped at the first difference";
      } else if (!check.checked) {
        check.reason = describe_obstacle(tally);
        unchecked[check.reason].push_back(check.output);
      }
      if (check.max_error > verdict.max_error) {
        verdict.max_error = check.max_error;
        verdict.max_error_output = check.output;
      }
      verdict.outputs.push_back(std::move(check));
    }
  }
  const bool checked_any = std::ranges::any_of(verdict.outputs, &OutputCheck::checked);
  verdict.status = report.difference ? Verdict::Status::different
                   : checked_any     ? Verdict::Status::equivalent
                                     : Verdict::Status::unverified;
  if (report.is_race)
    verdict.reasons.emplace_back(
        "that is in an order of reads and writes that TensorFlow may take, and that the original rules out");
  if (verdict.outputs.empty()) verdict.reasons.emplace_back("the model has no outputs");
  if (!report.difference) note_excesses(report, entry_points, verdict);
  if (!report.difference) note_ruined_columns(report, entry_points, options.tolerance, verdict);
  for (const auto& [reason, outputs] : unchecked) {
    note_gap(verdict, fmt::format("{} not checked: {}", list_some(outputs, 4), reason));
  }
  return verdict;
}

std::string describe_instability(const TrialReport& report) {
  return fmt::format("an output differed in {}, but {}", counted(report.unstable, "run"), report.instability);
}

void count_decisions(const DecisionTally& decisions, const std::array<std::string, 2>& sides,
                     Verdict& verdict) {
  Basis& basis = verdict.basis;
  if (!decisions.gap.empty() && std::ranges::count(verdict.reasons, decisions.gap) == 0 &&
      !verdict.difference)
    note_gap(verdict, decisions.gap);
  basis.decisions_seen += decisions.seen;
  basis.decisions_limited += decisions.limited;
  for (const DecisionTally::Unseen& unseen : decisions.unseen)
    basis.decisions_unseen.push_back(fmt::format("{} {}", sides[unseen.side], unseen.text));
}

void note_unfinished_search(Verdict& verdict, const Effort& effort) {
  constexpr size_t most_named = 3;
  if (verdict.status == Verdict::Status::different) return;
  const std::vector<std::string>& unseen = verdict.basis.decisions_unseen;
  for (const std::string& decision : std::span(unseen).first(std::min(unseen.size(), most_named)))
    note_gap(verdict, decision + "; give such an input with --feeds");
  if (unseen.size() > most_named)
    note_gap(verdict, fmt::format("nor did {} go every way",
                                  counted(std::ssize(unseen) - most_named, "more decision")));
  const auto says_so = [](const std::string& reason) { return reason.ends_with(budget_ran_out); };
  if (effort.is_spent() && std::ranges::none_of(verdict.reasons, says_so))
    note_gap(verdict, std::string(budget_ran_out));
}

void note_gap(Verdict& verdict, std::string reason) {
  verdict.reasons.push_back(std::move(reason));
  if (verdict.status == Verdict::Status::equivalent) verdict.status = Verdict::Status::partial;
}

}  // namespace graft
