#include "engine/rule_tests/rule_testing.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "engine/base/text.h"
#include "engine/notation/graph_notation.h"
#include "engine/rewrite/driver.h"
#include "engine/verify/verify.h"

namespace graft {
namespace {

using TestStatus = TestOutcome::Status;

std::vector<std::string> notation_lines(const Model& model) {
  std::vector<std::string> lines = split(canonical_notation(model), '\n');
  std::erase(lines, "");
  return lines;
}

/// A test's graph is a few lines, so looking each up in the other will do.
std::string notation_diff(const Model& expected, const Model& actual) {
  const std::vector<std::string> wanted = notation_lines(expected);
  const std::vector<std::string> found = notation_lines(actual);
  std::string text = "--- expected\n+++ actual\n";
  auto next = found.begin();
  for (const std::string& line : wanted) {
    const auto same = std::find(next, found.end(), line);
    if (same == found.end()) {
      text += fmt::format("- {}\n", line);
      continue;
    }
    for (; next != same; ++next) text += fmt::format("+ {}\n", *next);
    text += fmt::format("  {}\n", *next++);
  }
  for (; next != found.end(); ++next) text += fmt::format("+ {}\n", *next);
  return text;
}

/// A test's graph is both what was loaded and what the rule starts from.
Frozen as_frozen(const Model& given) {
  EntryPoint entry;
  for (const std::string& name : given.boundary.inputs) entry.inputs.push_back({name, name, name});
  for (const std::string& name : given.boundary.outputs) entry.outputs.push_back({name, name, name});
  return {given, std::make_shared<const Model>(given), {entry}, {}};
}

std::string why_it_did_not_fire(const Journal& journal) {
  for (const Journal::Tally& tally : journal.tallies()) {
    if (!tally.refusals.empty()) return "the rule matched, but was refused: " + tally.refusals.begin()->first;
  }
  return "the rule did not fire";
}

void check_numbers(const RuleTest& test, const Model& result, const Journal& journal, uint64_t seed,
                   TestOutcome& outcome) {
  const Replay replay = [&](int64_t firings) {
    Model model = test.given;
    Journal unread(Journal::Detail::counts);
    apply_until_stable(model, test.rules, unread, {.firing_limit = firings});
    return model;
  };
  const Verdict verdict = verify(as_frozen(test.given), result, journal, replay, {.seed = seed});
  if (verdict.status == Verdict::Status::different) {
    outcome.status = TestStatus::failed;
    outcome.message = "the rule changes the numbers";
    outcome.details = render(verdict);
    outcome.culprit = verdict.culprit;
  } else if (verdict.status != Verdict::Status::equivalent && !verdict.firings_unchecked.empty() &&
             test.rules.rules[0].rewriter->numerics != Numerics::changes) {
    outcome.message = "its numbers were not checked: " + verdict.firings_unchecked.begin()->first;
  }
}

void run_test(const RuleTest& test, uint64_t seed, TestOutcome& outcome) {
  Model result = test.given;
  Journal journal;
  const Stop stop = apply_until_stable(result, test.rules, journal);
  const bool fired = journal.firing_count() > 0;
  if (stop.reason != Stop::Reason::stable) {
    outcome.status = TestStatus::failed;
    outcome.message = stop.message;
    return;
  }
  if (fired) check_numbers(test, result, journal, seed, outcome);
  if (test.expected ? same_graph(*test.expected, result) : !fired) return;
  outcome.status = TestStatus::failed;
  outcome.message = !test.expected ? "the rule fired, but should have left the graph unchanged"
                    : fired        ? "the result is not as expected"
                                   : why_it_did_not_fire(journal);
  outcome.details = notation_diff(test.expected.value_or(test.given), result) + outcome.details;
}

void run_search(const TestedRule& tested, const SearchOptions& options, TestOutcome& outcome) {
  if (tested.rule.rewriter->numerics == Numerics::changes) {
    outcome.status = TestStatus::skipped;
    outcome.message = "the rule changes the meaning on purpose";
    return;
  }
  std::vector<SearchStart> starts;
  starts.reserve(tested.tests.size());
  for (const RuleTest& test : tested.tests) starts.push_back({test.given, &test.rules.rules.at(0)});
  const SearchResult result = search_counterexample(tested.rule, starts, options);
  outcome.graphs_checked = result.graphs_checked;
  outcome.culprit = result.counterexample;
  if (result.counterexample) {
    outcome.status = TestStatus::failed;
    outcome.message = "found a counterexample" + (result.hint.empty() ? "" : ": " + result.hint);
    outcome.details = render_firing(*result.counterexample);
  } else if (result.graphs_checked == 0) {
    outcome.status = TestStatus::skipped;
    outcome.message = tested.tests.empty()
                          ? "the rule has no tests, and its pattern alone gave no graph to check"
                          : "the rule fired on no graph that could be checked";
  }
}

/// An error in one rule is that test's failure, and the others still run.
TestOutcome timed_outcome(TestOutcome outcome, const std::function<void(TestOutcome&)>& run) {
  const auto start = std::chrono::steady_clock::now();
  try {
    run(outcome);
  } catch (const Error& error) {
    outcome.status = TestStatus::failed;
    outcome.message = error.diagnostics().at(0).message;
    if (error.diagnostics()[0].span) outcome.details = render(error.diagnostics()[0]);
  }
  outcome.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return outcome;
}

bool names_rule(const std::string& name, const std::string& id) {
  return id == name || id.ends_with("/" + name);
}

PackReport test_pack(const TestedPack& pack, const PackTestOptions& options) {
  PackReport report{pack.identity};
  for (const TestedRule& tested : pack.rules) {
    const Rewriter& rule = *tested.rule.rewriter;
    const auto names_it = [&](const std::string& id) { return names_rule(id, rule.id); };
    if (!options.rules.empty() && std::ranges::none_of(options.rules, names_it)) continue;
    ++report.rules;
    for (const RuleTest& test : tested.tests) {
      const std::string source =
          test.span ? fmt::format("{}:{}", test.span.file->path, test.span.line()) : rule.source;
      report.outcomes.push_back(timed_outcome({rule.id, test.name, source}, [&](TestOutcome& outcome) {
        run_test(test, options.search.seed, outcome);
      }));
    }
    if (!options.searches) continue;
    report.outcomes.push_back(
        timed_outcome({rule.id, std::string(search_outcome_name), rule.source},
                      [&](TestOutcome& outcome) { run_search(tested, options.search, outcome); }));
  }
  return report;
}

}  // namespace

std::vector<PackReport> test_packs(std::span<const TestedPack> packs, const PackTestOptions& options) {
  std::vector<std::string> ids;
  for (const TestedPack& pack : packs) {
    for (const TestedRule& tested : pack.rules) ids.push_back(tested.rule.rewriter->id);
  }
  for (const std::string& name : options.rules) {
    if (std::ranges::any_of(ids, [&](const std::string& id) { return names_rule(name, id); })) continue;
    throw Error(fmt::format("there is no rule '{}'", name), "the rules are " + list_some(ids));
  }
  std::vector<PackReport> reports;
  reports.reserve(packs.size());
  for (const TestedPack& pack : packs) reports.push_back(test_pack(pack, options));
  return reports;
}

bool has_failure(std::span<const PackReport> reports) {
  return std::ranges::any_of(reports, [](const PackReport& report) {
    return std::ranges::count(report.outcomes, TestStatus::failed, &TestOutcome::status) > 0;
  });
}

}  // namespace graft
