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
std::set<size_t> violations_to_show(const std::vector<Violation>& violations) {
  constexpr size_t most = 10;
  std::set<size_t> shown;
  std::set<std::string_view> ops;
  for (size_t i = 0; i < violations.size() && shown.size() < most; ++i) {
    if (ops.insert(violations[i].op).second) shown.insert(i);
  }
  for (size_t i = 0; i < violations.size() && shown.size() < most; ++i) shown.insert(i);
  return shown;
}

}  // namespace

std::string to_string(const Violation& violation) {
  std::string text = fmt::format("{} ({})", violation.node, violation.op);
  if (!violation.function.empty()) text += " in function " + violation.function;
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

Diagnostic check_diagnostic(const CheckResult& result) {
  const Check& check = *result.check;
  std::string reason = !check.message.empty() ? check.message : check.description;
  if (reason.empty())
    reason = check.forbidden ? "its 'forbid' matches there" : "its 'allow_ops' lacks the op";
  std::ranges::replace(reason, '\n', ' ');
  return {.message = fmt::format("the check '{}' fails at {}: {}", check.id,
                                 counted(std::ssize(result.violations), "node"), reason),
          .span = check.span,
          .severity = check.severity};
}

std::string violations_text(const CheckResult& result) {
  const std::vector<Violation>& violations = result.violations;
  const std::set<size_t> shown = violations_to_show(violations);
  std::string text;
  std::map<std::string, int64_t> others;
  for (size_t i = 0; i < violations.size(); ++i) {
    if (shown.contains(i)) {
      text += fmt::format("  {}\n", printable(to_string(violations[i])));
    } else {
      ++others[violations[i].op];
    }
  }
  if (others.empty()) return text;
  const std::vector<std::string> counts =
      mapped(others, [](const auto& entry) { return with_separators(entry.second) + " " + entry.first; });
  return text + fmt::format("  ... and {} more ({}); --audit and --json list them all\n",
                            with_separators(std::ssize(violations) - std::ssize(shown)),
                            printable(list_some(counts, 20)));
}

}  // namespace graft
