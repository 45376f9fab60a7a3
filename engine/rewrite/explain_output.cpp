#include <array>

#include "engine/base/columns.h"
#include "engine/base/error.h"
#include "engine/base/json.h"
#include "engine/base/text.h"
#include "engine/rewrite/explanation.h"

namespace graft {
namespace {

using NamedTexts = std::vector<std::pair<std::string, std::string>>;

std::string titled_pairs(std::string_view title, const NamedTexts& pairs, const char* sign) {
  TextRows rows;
  for (const auto& [left, right] : pairs) rows.push_back({left, sign, right});
  return pairs.empty() ? "" : fmt::format("{}:\n{}", title, format_columns(rows, "  "));
}

std::string titled_lines(std::string_view title, const std::string& lines) {
  return lines.empty() ? "" : fmt::format("{}:\n{}", title, indented_lines(lines));
}

Json pairs_json(const NamedTexts& pairs, const char* left, const char* right) {
  Json items = Json::array();
  for (const auto& [first, second] : pairs) items.push_back({{left, first}, {right, second}});
  return items;
}

}  // namespace

std::string explanation_text(const RuleExplanation& explanation) {
  const bool fired = explanation.outcome == RuleExplanation::Outcome::fired;
  const std::string place = explanation.function.empty() ? "" : " in function " + explanation.function;
  const std::string refused =
      explanation.refusal.empty() ? "" : fmt::format("refused ({}): ", explanation.refusal);
  std::string text =
      printable(fmt::format("{} {} at '{}'{}: {}{}", explanation.rule, fired ? "fired" : "did not fire",
                            explanation.node, place, refused, explanation.cause)) +
      "\n";
  if (explanation.span) {
    const std::string located = render({"", explanation.span});
    text += located.substr(located.find('\n') + 1);
  }
  text +=
      titled_pairs("Matched", explanation.matched, "at") + titled_pairs("Values", explanation.values, "=");
  text += titled_lines("Before", explanation.before) + titled_lines("After", explanation.after);
  return explanation.note.empty() ? text : text + "Note: " + printable(explanation.note) + "\n";
}

std::string explanation_json(const RuleExplanation& explanation) {
  constexpr std::array outcomes = {"fired",     "no_match",  "condition_fails", "refused",
                                   "no_change", "preempted", "no_group"};
  const SourceSpan& span = explanation.span;
  return json_text(
      {{"format_version", 1},
       {"rule", explanation.rule},
       {"node", explanation.node},
       {"function", text_or_null(explanation.function)},
       {"fired", explanation.outcome == RuleExplanation::Outcome::fired},
       {"outcome", outcomes[static_cast<size_t>(explanation.outcome)]},
       {"cause", explanation.cause},
       {"refusal", text_or_null(explanation.refusal)},
       {"source",
        text_or_null(span ? fmt::format("{}:{}:{}", span.file->path, span.line(), span.column()) : "")},
       {"matched", pairs_json(explanation.matched, "pattern", "node")},
       {"values", pairs_json(explanation.values, "term", "value")},
       {"before", text_or_null(explanation.before)},
       {"after", text_or_null(explanation.after)},
       {"note", text_or_null(explanation.note)}});
}

}  // namespace graft
