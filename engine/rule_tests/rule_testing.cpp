#include "engine/rule_tests/rule_testing.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <iterator>
#include <set>

#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/searches.h"
#include "engine/notation/graph_notation.h"
#include "engine/rewrite/checks.h"
#include "engine/rewrite/driver.h"
#include "engine/rewrite/explain.h"
#include "engine/rules/rule_index.h"
#include "engine/verify/verify.h"

namespace graft {
namespace {

using TestStatus = RuleTestOutcome::Status;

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

/// What stopped the rule wherever its pattern matched.
std::string obstacles_in(const RuleTest& test) {
  std::string text;
  for (const std::string& node : node_names(test.given.graph)) {
    const RuleExplanation why = explain(test.given, test.rules, test.rules.rules[0].rewriter->id, node);
    if (why.outcome != RuleExplanation::Outcome::no_match)
      text += printable(fmt::format("at '{}': {}", node, why.cause)) + "\n";
  }
  return text;
}

void check_numbers(const RuleTest& test, const Model& result, const Journal& journal, uint64_t seed,
                   RuleTestOutcome& outcome) {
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

void run_test(const RuleTest& test, uint64_t seed, RuleTestOutcome& outcome) {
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
  if (!fired) outcome.details = obstacles_in(test) + outcome.details;
}

void run_search(const TestedRule& tested, const SearchOptions& options, RuleTestOutcome& outcome) {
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
RuleTestOutcome timed_outcome(RuleTestOutcome outcome, const std::function<void(RuleTestOutcome&)>& run) {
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

std::string source_of_test(const SourceSpan& span, const std::string& otherwise) {
  return span ? fmt::format("{}:{}", span.file->path, span.line()) : otherwise;
}

void run_check_test(const CheckTest& test, RuleTestOutcome& outcome) {
  Model model = test.given;
  const CheckResult result = run_checks(model, {&test.check, 1})[0];
  std::vector<std::string> found = mapped(result.violations, &Violation::node);
  std::vector<std::string> wanted = test.nodes.value_or(found);
  sort_and_deduplicate(found);
  sort_and_deduplicate(wanted);
  if (found.empty() != test.should_fail && found == wanted) return;
  outcome.status = TestStatus::failed;
  outcome.message = found.empty()      ? "the check passes, but should fail"
                    : test.should_fail ? "the check should fail at just these nodes: " + list_some(wanted)
                                       : "the check fails, but should pass";
  for (const Violation& violation : result.violations)
    outcome.details += "fails at " + to_string(violation) + "\n";
}

void test_check(const TestedCheck& tested, PackReport& report) {
  ++report.checks;
  for (const CheckTest& test : tested.tests) {
    report.outcomes.push_back(
        timed_outcome({tested.check->id, test.name, source_of_test(test.span, tested.check->source)},
                      [&](RuleTestOutcome& outcome) { run_check_test(test, outcome); }));
    report.outcomes.back().span = test.span;
  }
}

void test_rule(const TestedRule& tested, const PackTestOptions& options, PackReport& report) {
  const Rewriter& rule = *tested.rule.rewriter;
  ++report.rules;
  for (const RuleTest& test : tested.tests) {
    const std::string source = source_of_test(test.span, rule.source);
    report.outcomes.push_back(timed_outcome({rule.id, test.name, source}, [&](RuleTestOutcome& outcome) {
      run_test(test, options.search.seed, outcome);
    }));
    report.outcomes.back().span = test.span;
  }
  if (!options.searches) return;
  report.outcomes.push_back(
      timed_outcome({rule.id, std::string(search_outcome_name), rule.source},
                    [&](RuleTestOutcome& outcome) { run_search(tested, options.search, outcome); }));
  report.outcomes.back().span = tested.rule.span;
}

/// The full ids, current or former, of the rules that these names mean.
std::set<std::string> ids_named(const std::vector<std::string>& names, const RuleIndex& index) {
  std::set<std::string> ids;
  for (const std::string& name : names) {
    const std::vector<std::string> found = index.find(name);
    if (found.empty())
      throw Error(fmt::format("there is no rule '{}'", name), "the rules are " + list_some(index.ids));
    ids.insert(found.begin(), found.end());
  }
  return ids;
}

}  // namespace

std::vector<PackReport> test_packs(std::span<const TestedPack> packs, const PackTestOptions& options) {
  RuleIndex index;
  for (const TestedPack& pack : packs) {
    for (const TestedRule& tested : pack.rules) index.ids.push_back(tested.rule.rewriter->id);
    for (const TestedCheck& tested : pack.checks) index.ids.push_back(tested.check->id);
    index.former_ids.insert(pack.former_ids.begin(), pack.former_ids.end());
  }
  const std::set<std::string> named = ids_named(options.rules, index);
  std::set<std::string> wanted;
  for (const std::string& id : named)
    std::ranges::copy(index.current_ids(id), std::inserter(wanted, wanted.end()));
  std::set<std::string> loaded(index.ids.begin(), index.ids.end());
  std::vector<PackReport> reports;
  for (const TestedPack& pack : packs) {
    PackReport& report = reports.emplace_back(PackReport{pack.identity});
    for (const TestedRule& tested : pack.rules) {
      if (named.empty() || wanted.contains(tested.rule.rewriter->id)) test_rule(tested, options, report);
    }
    for (const TestedRule& moved : pack.moved_rules) {
      const std::string& id = moved.rule.rewriter->id;
      if (wanted.contains(id) && loaded.insert(id).second) test_rule(moved, options, report);
    }
    for (const TestedCheck& tested : pack.checks) {
      if (named.empty() || wanted.contains(tested.check->id)) test_check(tested, report);
    }
    for (const TestedCheck& moved : pack.moved_checks) {
      if (wanted.contains(moved.check->id) && loaded.insert(moved.check->id).second)
        test_check(moved, report);
    }
    for (const auto& [id, successors] : pack.former_ids) {
      const auto is_loaded = [&](const std::string& successor) { return loaded.contains(successor); };
      if (named.contains(id) && std::ranges::none_of(index.current_ids(id), is_loaded))
        report.outcomes.push_back({id, "former id", pack.origin, TestStatus::skipped, index.whereabouts(id)});
    }
  }
  return reports;
}

bool has_failed_test(std::span<const PackReport> reports) {
  return std::ranges::any_of(reports, [](const PackReport& report) {
    return std::ranges::count(report.outcomes, TestStatus::failed, &RuleTestOutcome::status) > 0;
  });
}

}  // namespace graft
