#include <algorithm>
#include <map>
#include <set>

#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/freeze/steps/step.h"
#include "engine/rewrite/checks.h"

namespace graft {
namespace {

/// Inlining and importing mostly copy nodes that the user wrote, so "made" would mislead.
std::string cause_phrase(const Violation::Cause& cause) {
  if (cause.rule == rewriter_of(StepKind::inline_call)->id)
    return fmt::format("from an inlined call ({})", cause.rule);
  if (cause.rule == rewriter_of(StepKind::import)->id)
    return fmt::format("from an imported model ({})", cause.rule);
  return fmt::format("{} by {}{}", cause.made ? "made" : "changed", cause.rule,
                     cause.source.empty() ? "" : fmt::format(" ({})", cause.source));
}

/// The first of each op, and then the earliest of the others.
template <typename Finding>
std::set<size_t> findings_to_show(const std::vector<Finding>& findings) {
  constexpr size_t most = 10;
  std::set<size_t> shown;
  std::set<std::string_view> ops;
  for (size_t i = 0; i < findings.size() && shown.size() < most; ++i) {
    if (ops.insert(findings[i].op).second) shown.insert(i);
  }
  for (size_t i = 0; i < findings.size() && shown.size() < most; ++i) shown.insert(i);
  return shown;
}

template <typename Finding>
std::string place_phrase(const Finding& finding) {
  return fmt::format("{} ({}){}", finding.node, finding.op,
                     finding.function.empty() ? "" : " in function " + finding.function);
}

std::string finding_line(const Violation& violation) { return to_string(violation); }
std::string finding_line(const UndecidedNode& node) {
  return fmt::format("{}: `{}` {}", place_phrase(node), node.term, node.reason);
}

template <typename Finding>
std::string findings_text(const std::vector<Finding>& findings) {
  const std::set<size_t> shown = findings_to_show(findings);
  std::string text;
  std::map<std::string, int64_t> others;
  for (size_t i = 0; i < findings.size(); ++i) {
    if (shown.contains(i)) {
      text += fmt::format("  {}\n", printable(finding_line(findings[i])));
    } else {
      ++others[findings[i].op];
    }
  }
  if (others.empty()) return text;
  const std::vector<std::string> counts =
      mapped(others, [](const auto& entry) { return with_separators(entry.second) + " " + entry.first; });
  return text + fmt::format("  ... and {} more ({}); --audit and --json list them all\n",
                            with_separators(std::ssize(findings) - std::ssize(shown)),
                            printable(list_some(counts, 20)));
}

}  // namespace

std::string to_string(const Violation& violation) {
  std::string text = place_phrase(violation);
  std::set<std::string_view> named;
  for (const Violation::Cause& cause : violation.causes) {
    if (cause.node != violation.node) continue;
    text += fmt::format(", {}", cause_phrase(cause));
    named.insert(cause.rule);
  }
  if (!violation.with.empty()) text += ", with " + list_some(violation.with, 3);
  for (const Violation::Cause& cause : violation.causes) {
    if (!cause.source.empty() && named.insert(cause.rule).second)
      text += fmt::format("; {} was {}", cause.node, cause_phrase(cause));
  }
  return text;
}

std::string failure_reason(const Check& check) {
  std::string reason = !check.message.empty() ? check.message : check.description;
  if (reason.empty())
    reason = check.forbidden ? "its 'forbid' matches there" : "its 'allow_ops' lacks the op";
  std::ranges::replace(reason, '\n', ' ');
  return reason;
}

Diagnostic check_diagnostic(const CheckResult& result) {
  const Check& check = *result.check;
  return {.message = fmt::format("the check '{}' fails at {}: {}", check.id,
                                 counted(std::ssize(result.violations), "node"), failure_reason(check)),
          .span = check.span,
          .severity = check.severity};
}

std::string violations_text(const CheckResult& result) { return findings_text(result.violations); }

Diagnostic undecided_diagnostic(const CheckResult& result) {
  return {.message = fmt::format("the check '{}' is undecided at {}, and does not fail there",
                                 result.check->id, counted(std::ssize(result.undecided), "node")),
          .span = result.check->span,
          .hint = "narrow the pattern, or say with is_known() what an unknown value means",
          .severity = Diagnostic::Severity::warning};
}

std::string undecided_text(const CheckResult& result) { return findings_text(result.undecided); }

}  // namespace graft
