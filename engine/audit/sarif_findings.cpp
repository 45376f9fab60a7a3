#include <algorithm>

#include "engine/audit/sarif.h"
#include "engine/base/text.h"

namespace graft {
namespace {

/// At the rule's id in its pack. A step of the engine is in no pack, so the model stands in.
Finding finding_at_rule(const std::string& id, std::string message, const Audit& audit,
                        const RuleSet& rules) {
  Finding finding{.rule = id, .diagnostic = {std::move(message)}, .file = audit.input.path};
  const auto rule = std::ranges::find(rules.rules, id, [](const Rule& each) { return each.rewriter->id; });
  if (rule == rules.rules.end()) return finding;
  finding.diagnostic.span = rule->span;
  finding.description = rule->rewriter->description;
  return finding;
}

void add_check_findings(const CheckResult& result, const Audit& audit, SarifLog& log) {
  if (!result.undecided.empty()) log.notices.push_back(undecided_diagnostic(result));
  const Check& check = *result.check;
  for (const Violation& violation : result.violations) {
    const std::string message =
        fmt::format("the check '{}' fails at {}: {}", check.id, to_string(violation), failure_reason(check));
    log.findings.push_back({.rule = check.id,
                            .diagnostic = {message, check.span, "", check.severity},
                            .description = check.description,
                            .nodes = {violation.node},
                            .function = violation.function,
                            .subject = audit.input.path + "\n" + violation.node});
  }
}

Finding verdict_finding(const Audit& audit, const RuleSet& rules) {
  const Verdict& verdict = audit.verdict;
  const std::optional<Culprit>& culprit = verdict.culprit;
  std::string message = "the results differ";
  if (culprit) {
    message +=
        fmt::format("; the first rule at fault is {}, at {}", culprit->rule, list_some(culprit->nodes));
  }
  if (verdict.difference) message += "; " + to_string(*verdict.difference);
  if (!culprit && !verdict.difference) message += "; " + join(verdict.reasons, "; ");
  Finding finding = finding_at_rule(culprit ? culprit->rule : "graft/verify", message, audit, rules);
  finding.subject = audit.input.path;
  if (!culprit) return finding;
  finding.nodes = culprit->nodes;
  finding.function = culprit->function;
  return finding;
}

void add_stop_findings(const Audit& audit, const RuleSet& rules, SarifLog& log) {
  const Stop& stop = audit.stop;
  for (const std::string& id : stop.rules.empty() ? std::vector<std::string>{"graft/rules"} : stop.rules)
    log.findings.emplace_back(finding_at_rule(id, stop.message, audit, rules)).subject = audit.input.path;
}

void add_baseline_findings(const BaselineComparison& baseline, SarifLog& log) {
  for (const AuditDifference& difference : baseline.diff.differences) {
    if (!difference.fails_baseline()) continue;
    const std::string subject = fmt::format("{}, {}", to_string(difference.part), difference.name);
    log.findings.push_back(
        {.rule = "graft/baseline",
         .diagnostic = {fmt::format("the rewrite differs from the baseline in {}: {}", subject,
                                    change_text(difference))},
         .description = "Firings by rule, op counts and signatures must be those of the baseline.",
         .file = baseline.path,
         .subject = baseline.path + "\n" + subject});
  }
}

}  // namespace

void SarifLog::add_pack_problem(const Diagnostic& problem, const std::filesystem::path& file) {
  findings.push_back({.rule = "graft/lint",
                      .diagnostic = problem,
                      .description = "A problem in the text of a pack.",
                      .file = file,
                      .subject = (problem.span ? problem.span.file->path : "") + "\n" + problem.message});
}

void SarifLog::add_failed_tests(std::span<const PackReport> reports) {
  for (const PackReport& report : reports) {
    for (const RuleTestOutcome& outcome : report.outcomes) {
      if (outcome.status != RuleTestOutcome::Status::failed) continue;
      const std::string message =
          fmt::format("{}, {}: {}\n{}", outcome.rule, outcome.name, outcome.message, outcome.details);
      findings.push_back({.rule = outcome.rule,
                          .diagnostic = {std::string(trimmed(message)), outcome.span},
                          .subject = outcome.name});
    }
  }
}

void SarifLog::add_faults(const Audit& audit, const RuleSet& rules) {
  notices.insert(notices.end(), rules.warnings.begin(), rules.warnings.end());
  if (audit.stop.reason != Stop::Reason::stable) add_stop_findings(audit, rules, *this);
  for (const CheckResult& result : audit.checks) add_check_findings(result, audit, *this);
  if (audit.verdict.status == Verdict::Status::different) {
    findings.push_back(verdict_finding(audit, rules));
  } else if (!audit.verdict.reasons.empty()) {
    notices.push_back({.message = "the result was not fully checked: " + join(audit.verdict.reasons, "; "),
                       .severity = Diagnostic::Severity::warning});
  }
  if (audit.baseline) add_baseline_findings(*audit.baseline, *this);
}

}  // namespace graft
