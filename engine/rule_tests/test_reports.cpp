#include "engine/rule_tests/test_reports.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/json.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/rule_tests/rule_testing.h"

namespace graft {
namespace {

constexpr int test_report_format_version = 1;

int64_t count_with(const PackReport& report, RuleTestOutcome::Status status) {
  return std::ranges::count(report.outcomes, status, &RuleTestOutcome::status);
}

std::string_view status_word(RuleTestOutcome::Status status) {
  if (status == RuleTestOutcome::Status::passed) return "passed";
  return status == RuleTestOutcome::Status::failed ? "failed" : "skipped";
}

std::string outcome_text(const RuleTestOutcome& outcome) {
  const bool failed = outcome.status == RuleTestOutcome::Status::failed;
  const std::string headline = fmt::format("{} {}, {} ({}): {}", failed ? "FAIL" : "note", outcome.rule,
                                           outcome.name, outcome.source, outcome.message);
  return printable(headline) + "\n" + indented_lines(outcome.details) + (failed ? "\n" : "");
}

std::string pack_summary(const PackReport& report) {
  int64_t tests = 0;
  int64_t failed = 0;
  int64_t searched = 0;
  int64_t refuted = 0;
  int64_t graphs = 0;
  for (const RuleTestOutcome& outcome : report.outcomes) {
    const bool is_search = outcome.name == search_outcome_name;
    if (outcome.status != RuleTestOutcome::Status::skipped) ++(is_search ? searched : tests);
    if (outcome.status == RuleTestOutcome::Status::failed) ++(is_search ? refuted : failed);
    graphs += outcome.graphs_checked.value_or(0);
  }
  std::string text = fmt::format("{}: {}{}, {}", printable(report.pack.name), counted(report.rules, "rule"),
                                 report.checks > 0 ? ", " + counted(report.checks, "check") : "",
                                 failed > 0 ? fmt::format("{} of {} failed", failed, counted(tests, "test"))
                                            : counted(tests, "test") + " passed");
  if (refuted > 0) return text + fmt::format(", {} refuted\n", counted(refuted, "rule"));
  return text + (searched > 0 ? fmt::format(", no counterexample in {}\n", counted(graphs, "graph")) : "\n");
}

/// XML cannot hold control characters or bytes that are not UTF-8 at all, even escaped.
std::string xml_escaped(const std::string& text) {
  const std::vector<std::string> lines = mapped(split(text, '\n'), printable);
  std::string escaped;
  for (const char c : Json::parse(json_line(join(lines, "\n"))).get<std::string>()) {
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      default: escaped += c;
    }
  }
  return escaped;
}

std::string junit_case(const RuleTestOutcome& outcome) {
  const std::string opening =
      fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")", xml_escaped(outcome.rule),
                  xml_escaped(outcome.name), outcome.seconds);
  if (outcome.status == RuleTestOutcome::Status::passed) return opening + "/>\n";
  const std::string_view tag = outcome.status == RuleTestOutcome::Status::failed ? "failure" : "skipped";
  return fmt::format("{0}>\n      <{1} message=\"{2}\">{3}</{1}>\n    </testcase>\n", opening, tag,
                     xml_escaped(outcome.message), xml_escaped(outcome.source + "\n" + outcome.details));
}

Json outcome_record(const RuleTestOutcome& outcome) {
  Json record = {{"rule", outcome.rule},
                 {"name", outcome.name},
                 {"source", outcome.source},
                 {"status", status_word(outcome.status)},
                 {"message", text_or_null(outcome.message)},
                 {"details", text_or_null(outcome.details)},
                 {"reproducer", text_or_null(outcome.culprit ? outcome.culprit->reproducer : "")}};
  if (outcome.graphs_checked) record["graphs_checked"] = *outcome.graphs_checked;
  return record;
}

}  // namespace

std::string test_report_text(std::span<const PackReport> reports) {
  std::string text;
  for (const PackReport& report : reports) {
    for (const RuleTestOutcome& outcome : report.outcomes) {
      if (!outcome.message.empty()) text += outcome_text(outcome);
    }
  }
  for (const PackReport& report : reports) text += pack_summary(report);
  return text;
}

std::string test_report_json(std::span<const PackReport> reports, uint64_t seed) {
  Json packs = Json::array();
  for (const PackReport& report : reports) {
    packs.push_back({{"name", report.pack.name},
                     {"version", report.pack.version},
                     {"rules", report.rules},
                     {"checks", report.checks},
                     {"passed", count_with(report, RuleTestOutcome::Status::passed)},
                     {"failed", count_with(report, RuleTestOutcome::Status::failed)},
                     {"skipped", count_with(report, RuleTestOutcome::Status::skipped)},
                     {"results", mapped(report.outcomes, outcome_record)}});
  }
  return json_text({{"format_version", test_report_format_version},
                    {"status", has_failed_test(reports) ? "failed" : "passed"},
                    {"seed", seed},
                    {"packs", std::move(packs)}});
}

std::string test_report_junit(std::span<const PackReport> reports) {
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"graft\">\n";
  for (const PackReport& report : reports) {
    xml += fmt::format("  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\">\n",
                       xml_escaped(report.pack.name), report.outcomes.size(),
                       count_with(report, RuleTestOutcome::Status::failed),
                       count_with(report, RuleTestOutcome::Status::skipped));
    for (const RuleTestOutcome& outcome : report.outcomes) xml += junit_case(outcome);
    xml += "  </testsuite>\n";
  }
  return xml + "</testsuites>\n";
}

}  // namespace graft
