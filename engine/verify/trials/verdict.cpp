#include "engine/verify/trials/verdict.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "engine/base/text.h"

namespace graft {
namespace {

std::string verdict_block(std::string_view heading, std::string_view text) {
  constexpr int64_t most_lines = 300;
  if (const int64_t lines = std::ranges::count(text, '\n'); lines > most_lines)
    return fmt::format("{}: {}, which --json and the audit have\n", heading, counted(lines, "line"));
  return trimmed(text).empty() ? "" : fmt::format("{}:\n{}", heading, indented_lines(text));
}

std::string verdict_headline(const Verdict& verdict) {
  if (verdict.difference) return printable(to_string(*verdict.difference));
  if (verdict.status == Verdict::Status::different) return "a firing is wrong, though no output showed it";
  const auto checked = std::ranges::count_if(verdict.outputs, &OutputCheck::checked);
  if (checked == 0) return "no output was checked";
  const std::string all = counted(std::ssize(verdict.outputs), "output");
  const std::string outputs =
      checked == std::ssize(verdict.outputs) ? all : fmt::format("{} of {}", checked, all);
  if (verdict.trials == 0) return fmt::format("{} computed in the same way on both sides", outputs);
  const std::string error = verdict.max_error == 0
                                ? "no difference"
                                : fmt::format("largest difference {:.2g} in {}", verdict.max_error,
                                              printable(verdict.max_error_output));
  return fmt::format("{} agreed in {}, {}", outputs, counted(verdict.trials, "trial"), error);
}

std::string verdict_basis(const Basis& basis) {
  std::vector<std::string> parts;
  if (basis.nodes > 0) {
    parts.push_back(fmt::format("{} of {} the same computation", with_separators(basis.same_nodes),
                                counted(basis.nodes, "node")));
  }
  if (!basis.inputs.empty()) parts.push_back("inputs " + list_some(basis.inputs, 2));
  if (!basis.tolerance.empty()) parts.push_back(basis.tolerance);
  std::string text = parts.empty() ? "" : fmt::format("  {}\n", printable(join(parts, "; ")));
  if (const int64_t all =
          basis.decisions_seen + basis.decisions_limited + std::ssize(basis.decisions_unseen)) {
    text += fmt::format("  {} of {} that only one side has went every way",
                        with_separators(basis.decisions_seen), counted(all, "decision"));
    if (basis.decisions_limited > 0)
      text += fmt::format("; no valid input sends {} another way", with_separators(basis.decisions_limited));
    text += '\n';
  }
  if (!basis.stand_ins.empty()) {
    text += fmt::format("  for want of a kernel, both sides got the same generated values from {}\n",
                        printable(list_some(basis.stand_ins, 3)));
  }
  return text;
}

std::string verdict_coverage(const Verdict& verdict) {
  int64_t total = verdict.firings_checked;
  for (const auto& [reason, count] : verdict.firings_unchecked) total += count;
  if (total == 0) return {};
  std::string text = fmt::format("  {} of {} checked one by one\n", with_separators(verdict.firings_checked),
                                 counted(total, "firing"));
  for (const auto& [reason, count] : verdict.firings_unchecked) {
    text += fmt::format("    {} not: {}\n", with_separators(count), printable(reason));
  }
  return text;
}

std::string verdict_culprit(const Culprit& culprit) {
  std::string text = fmt::format("  culprit: firing {}, {}", culprit.index, printable(culprit.rule));
  if (!culprit.source.empty()) text += fmt::format(" ({})", printable(culprit.source));
  if (!culprit.function.empty()) text += fmt::format(", in function {}", printable(culprit.function));
  text += '\n';
  if (!culprit.nodes.empty()) text += fmt::format("  matched: {}\n", printable(list_some(culprit.nodes)));
  return text + indented_lines(render_firing(culprit));
}

}  // namespace

std::string_view to_string(Verdict::Status status) {
  constexpr std::array names = {"equivalent", "different", "partial", "unverified", "off"};
  return names[static_cast<size_t>(status)];
}

std::string to_string(const Difference& difference) {
  std::string place = difference.output;
  if (difference.element && !difference.element->empty()) {
    place += fmt::format("[{}]", fmt::join(*difference.element, ", "));
  }
  return fmt::format("{}: expected {}, got {}", place, difference.expected, difference.actual);
}

std::string render_firing(const Culprit& culprit) {
  std::string text = verdict_block("before", culprit.before) + verdict_block("after", culprit.after);
  if (culprit.difference) text += fmt::format("values: {}\n", printable(to_string(*culprit.difference)));
  return text + verdict_block("to reproduce, add to the rule's tests", culprit.reproducer);
}

std::string render(const Verdict& verdict) {
  if (verdict.status == Verdict::Status::off) return "off: the result was not verified\n";
  std::string text = fmt::format("{}: {}\n", to_string(verdict.status), verdict_headline(verdict));
  for (const std::string& reason : verdict.reasons) text += fmt::format("  {}\n", printable(reason));
  if (verdict.first_divergence) {
    text += fmt::format("  they first part at {}\n", printable(to_string(*verdict.first_divergence)));
  }
  if (verdict.status != Verdict::Status::different) text += verdict_basis(verdict.basis);
  if (const std::vector<std::string>& ops = verdict.basis.definitions; !ops.empty()) {
    text += fmt::format("  relies on the definition{} of {}\n", ops.size() == 1 ? "" : "s", join(ops, ", "));
  }
  return text + (verdict.culprit ? verdict_culprit(*verdict.culprit) : verdict_coverage(verdict));
}

}  // namespace graft
