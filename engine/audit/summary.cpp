#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "engine/audit/audit.h"
#include "engine/audit/call_scopes.h"
#include "engine/base/columns.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/packs/builtin_packs.h"
#include "engine/verify/blame.h"

namespace graft {
namespace {

constexpr size_t screen_rows = 30;
constexpr size_t screen_columns = 100;

size_t rows_on_screen(std::string_view text) {
  size_t rows = 0;
  for (const std::string& line : split(text, '\n'))
    rows += 1 + (std::max<size_t>(character_count(line), 1) - 1) / screen_columns;
  return rows - 1;
}

/// As many of the lines as fit in `most_rows`, the last row saying how many did not.
std::string lines_that_fit(const std::vector<std::string>& lines, size_t most_rows) {
  std::string text;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string line = shortened(printable(lines[i]), 3 * screen_columns) + "\n";
    const size_t rows_for_rest = i + 1 < lines.size() ? 1 : 0;
    if (rows_on_screen(text + line) + rows_for_rest > most_rows)
      return text + fmt::format("  ... and {} (see --json)\n", counted(std::ssize(lines) - i, "more line"));
    text += line;
  }
  return text;
}

std::string names_that_fit(const std::vector<std::string>& tensors) {
  constexpr size_t width = screen_columns - 12;
  const std::vector<std::string> names = mapped(tensors, [](std::string_view name) {
    if (name.ends_with(":0")) name.remove_suffix(2);
    return shortened(printable(name), width - 20);
  });
  size_t shown = std::min(names.size(), width);
  while (shown > 1 && character_count(list_some(names, shown)) > width) --shown;
  return list_some(names, shown);
}

std::string describe_node_count(const Census& census) {
  std::string total = with_separators(census.nodes + census.function_nodes);
  if (census.functions == 0) return total;
  return fmt::format("{} ({} in {})", total, with_separators(census.function_nodes),
                     counted(census.functions, "function"));
}

/// "7.75 G".
std::string flop_count(int64_t flops) {
  if (flops < 1000) return std::to_string(flops);
  constexpr std::string_view prefixes = "kMGTPE";
  double amount = static_cast<double>(flops) / 1000;
  size_t prefix = 0;
  for (; amount >= 999.5; ++prefix) amount /= 1000;
  return fmt::format("{:.3g} {}", amount, prefixes[prefix]);
}

std::string describe_change(int64_t change, std::string (*describe)(int64_t)) {
  if (change == 0) return "";
  return (change > 0 ? "+" : "-") + describe(std::abs(change));
}

std::string describe_costs(const Cost& frozen, const Cost& output) {
  return fmt::format("{} frozen -> {}; flops {} -> {}", byte_count(frozen.bytes), byte_count(output.bytes),
                     flop_count(frozen.flops), flop_count(output.flops));
}

std::string summary_of_model(const Audit& audit) {
  std::string nodes = describe_node_count(audit.input.census) + " -> ";
  if (audit.frozen_nodes != audit.input.census.nodes)
    nodes += with_separators(audit.frozen_nodes) + " frozen -> ";
  TextRows rows = {{"Nodes", nodes + describe_node_count(audit.output.census)},
                   {"Cost", describe_costs(audit.frozen_cost, audit.output_cost)}};
  const auto add_row = [&](const char* title, const std::vector<std::string>& names) {
    if (!names.empty()) rows.push_back({title, names_that_fit(names)});
  };
  add_row("Inputs", audit.boundary.inputs);
  add_row("Outputs", audit.boundary.outputs);
  add_row("Run first", audit.boundary.initializers);
  return format_columns(rows);
}

std::vector<std::string> tally_row(const std::string& title, const Journal::Tally& tally) {
  return {title, with_separators(tally.firings),
          describe_change(tally.nodes_added - tally.nodes_removed, with_separators),
          describe_change(tally.cost_change.bytes, byte_count),
          describe_change(tally.cost_change.flops, flop_count)};
}

bool is_built_in(const Rewriter& rule) {
  return rule.source.empty() || is_builtin_file_name(rule.source.substr(0, rule.source.rfind(':')));
}

/// One's own rules come before the built-in ones, a rule of each pack in turn, so that a busy pack cannot
/// hide a quiet one. Otherwise the busiest come first.
void sort_by_interest(std::vector<const Journal::Tally*>& tallies) {
  std::ranges::stable_sort(tallies, std::greater(), &Journal::Tally::firings);
  std::map<std::string, size_t> taken_from_pack;
  std::map<const Journal::Tally*, size_t> turns;
  for (const Journal::Tally* tally : tallies) {
    const std::string& id = tally->rewriter->id;
    turns[tally] =
        is_built_in(*tally->rewriter) ? tallies.size() : taken_from_pack[id.substr(0, id.rfind('/'))]++;
  }
  std::ranges::stable_sort(tallies, {}, [&](const Journal::Tally* tally) { return turns.at(tally); });
}

/// The rules of most interest in their own order, and the others in one row.
std::string summary_of_firings(const Journal& journal, size_t most_rows) {
  std::vector<const Journal::Tally*> fired;
  for (const Journal::Tally& tally : journal.tallies()) {
    if (tally.firings > 0) fired.push_back(&tally);
  }
  if (fired.empty()) return "No rule fired.\n";
  const size_t shown = fired.size() < most_rows ? fired.size() : most_rows - 2;
  sort_by_interest(fired);
  std::ranges::sort(std::span(fired).first(shown));

  TextRows rows = {{"Rule", "Firings", "Nodes", "Size", "Flops"}};
  for (const Journal::Tally* tally : std::span(fired).first(shown))
    rows.push_back(tally_row(shortened(printable(tally->rewriter->id), screen_columns - 45), *tally));
  Journal::Tally others;
  for (const Journal::Tally* tally : std::span(fired).subspan(shown)) {
    others.firings += tally->firings;
    others.nodes_added += tally->nodes_added;
    others.nodes_removed += tally->nodes_removed;
    others.cost_change.bytes += tally->cost_change.bytes;
    others.cost_change.flops += tally->cost_change.flops;
  }
  if (others.firings > 0)
    rows.push_back(tally_row(counted(std::ssize(fired) - shown, "other rule") + " (see --json)", others));
  return format_columns(rows, "", "lrrrr");
}

/// A built-in rule is often idle, but one's own was most likely written for this model.
std::string summary_of_idle_rules(const Journal& journal) {
  std::vector<std::string> lines;
  for (const Journal::Tally& tally : journal.tallies()) {
    if (tally.firings > 0 || is_built_in(*tally.rewriter)) continue;
    std::string& line = lines.emplace_back("Never fired: " + tally.rewriter->id);
    const auto most =
        std::ranges::max_element(tally.refusals, {}, [](const auto& entry) { return entry.second; });
    if (most != tally.refusals.end())
      line += fmt::format(", refused {}: {}", counted(most->second, "time"), most->first);
  }
  return lines_that_fit(lines, 4);
}

std::string summary_of_overrides(const Overrides& overrides) {
  return lines_that_fit(mapped(overrides,
                               [](const auto& entry) {
                                 return fmt::format("Overridden: {} by {}", list_some(entry.second),
                                                    entry.first);
                               }),
                        3);
}

/// Their messages and nodes are diagnostics, which the caller prints.
std::string summary_of_checks(const std::vector<CheckResult>& results) {
  if (results.empty()) return "";
  std::vector<std::string> failed;
  std::vector<std::string> warned;
  std::vector<std::string> undecided;
  int64_t passed = 0;
  int64_t undecided_nodes = 0;
  for (const CheckResult& result : results) {
    if (!result.violations.empty()) (result.rejects() ? failed : warned).push_back(result.check->id);
    if (!result.undecided.empty()) undecided.push_back(result.check->id);
    if (result.violations.empty() && result.undecided.empty()) ++passed;
    undecided_nodes += std::ssize(result.undecided);
  }
  std::string line = fmt::format("Checks: {} passed", with_separators(passed));
  if (!failed.empty()) line += fmt::format(", {} failed ({})", failed.size(), list_some(failed, 3));
  if (!warned.empty()) line += fmt::format(", {} warned ({})", warned.size(), list_some(warned, 3));
  if (!undecided.empty()) {
    line += fmt::format(", {} undecided at {} ({})", undecided.size(), counted(undecided_nodes, "node"),
                        list_some(undecided, 3));
  }
  return lines_that_fit({line}, 4);
}

/// All of them and whole, since a note may be the only word of a loss, and ends with the remedy.
std::string summary_of_notes(const Audit& audit) {
  std::string text;
  for (const std::string& note : audit.notes) text += "Note: " + printable(note) + "\n";
  return text;
}

/// The culprit drawn anew, from nodes whose names lack the scopes of inlined calls.
Verdict with_short_names(const Audit& audit) {
  Verdict verdict = audit.verdict;
  if (!verdict.culprit || verdict.culprit->index >= std::ssize(audit.journal.firings())) return verdict;
  Culprit& culprit = *verdict.culprit;
  for (std::string& name : culprit.nodes) name = without_call_scopes(name);
  if (culprit.difference) culprit.difference->output = without_call_scopes(culprit.difference->output);
  const Firing& firing = audit.journal.firings()[culprit.index];
  if (!firing.evidence) return verdict;
  Evidence evidence = *firing.evidence;
  for (Evidence::Input& input : evidence.inputs) input.name = without_call_scopes(input.name);
  for (Excerpt* side : {&evidence.before, &evidence.after}) {
    for (Excerpt::Entry& entry : side->nodes) {
      Node node = *entry.node;
      node.name = without_call_scopes(node.name);
      entry.node = std::make_shared<const Node>(std::move(node));
    }
  }
  draw_sides(evidence, culprit);
  return verdict;
}

/// A culprit is shown whole, with the test to paste.
std::string summary_of_verdict(const Verdict& verdict) {
  std::string text = render(verdict);
  text[text.find(':')] = ';';
  text.insert(0, "Verdict: ");
  return verdict.culprit ? text : lines_that_fit(split(trimmed(text), '\n'), 10);
}

std::string describe_output_error(const OutputCheck& check, bool names_signature) {
  const std::string name =
      names_signature ? fmt::format("{} ({})", check.output, check.signature) : check.output;
  return fmt::format("Error in {}: at most {:.2g}, or {:.3g}% of its largest value; {:.3g}% on average",
                     shortened(name, 30), check.max_error, 100 * check.relative_max_error.value_or(0),
                     100 * check.relative_mean_error.value_or(0));
}

/// After an approximation, `equivalent` says little: the user must judge each output's error. Worst first.
std::string summary_of_errors(const Audit& audit) {
  const auto approximated = [](const Journal::Tally& tally) {
    return tally.firings > 0 && tally.rewriter->numerics == Numerics::approximate;
  };
  if (std::ranges::none_of(audit.journal.tallies(), approximated)) return "";
  std::vector<OutputCheck> outputs = audit.verdict.outputs;
  std::erase_if(outputs, [](const OutputCheck& check) { return !check.relative_max_error; });
  std::ranges::stable_sort(outputs, std::greater(), &OutputCheck::relative_max_error);
  const bool has_signatures = std::ranges::any_of(
      outputs, [&](const OutputCheck& check) { return check.signature != outputs.front().signature; });
  return lines_that_fit(
      mapped(outputs, [&](const OutputCheck& check) { return describe_output_error(check, has_signatures); }),
      10);
}

std::string summary_of_outcome(const Audit& audit) {
  std::string text;
  if (audit.stop.reason != Stop::Reason::stable && !audit.stop.message.empty())
    text = lines_that_fit({fmt::format("Stopped in round {}: {}", audit.stop.rounds, audit.stop.message)}, 4);
  text += summary_of_checks(audit.checks) + summary_of_verdict(with_short_names(audit)) +
          summary_of_errors(audit);
  if (audit.baseline) {
    text += lines_that_fit(
        {fmt::format("Baseline: {} {}", audit.baseline->diff.fails_baseline() ? "differs from" : "matches",
                     audit.baseline->path)},
        3);
  }
  const std::string path = shortened(printable(audit.output.path), 2 * screen_columns - 20);
  if (path.empty()) return text;
  return text + (audit.output_written ? "Wrote " : "Did not write ") +
         (path == "-" ? "standard output" : path) + "\n";
}

}  // namespace

std::string summary_text(const Audit& audit) {
  const std::string head = summary_of_model(audit) + "\n";
  const std::string tail = "\n" + summary_of_overrides(audit.overrides) +
                           summary_of_idle_rules(audit.journal) + summary_of_notes(audit) +
                           summary_of_outcome(audit);
  const size_t rows_left = screen_rows - std::min(rows_on_screen(head + tail), screen_rows - 4);
  return head + summary_of_firings(audit.journal, rows_left) + tail;
}

}  // namespace graft
