#include <algorithm>
#include <array>

#include "engine/audit/record.h"
#include "engine/base/columns.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"

namespace graft {
namespace {

std::string difference_value_text(const AuditDifference::Value& value) {
  if (const int64_t* number = std::get_if<int64_t>(&value))
    return (*number < 0 ? "-" : "") + with_separators(std::abs(*number));
  return std::holds_alternative<std::string>(value) ? std::get<std::string>(value) : "none";
}

Json difference_value_record(const AuditDifference::Value& value) {
  if (const int64_t* number = std::get_if<int64_t>(&value)) return *number;
  return std::holds_alternative<std::string>(value) ? Json(std::get<std::string>(value)) : Json();
}

Json audit_difference_record(const AuditDifference& difference) {
  return {{"in", to_string(difference.part)},
          {"name", difference.name},
          {"before", difference_value_record(difference.before)},
          {"after", difference_value_record(difference.after)},
          {"fails_baseline", difference.fails_baseline()}};
}

std::string audit_diff_conclusion(const AuditDiff& diff) {
  if (diff.differences.empty()) return "The audits show the same rewrite.\n";
  if (diff.same()) return "The audits show the same rewrite: bytes and steps do not count.\n";
  std::vector<std::string> parts;
  for (const AuditDifference& difference : diff.differences) {
    if (difference.counts()) parts.emplace_back(to_string(difference.part));
  }
  parts.erase(std::unique(parts.begin(), parts.end()), parts.end());
  return fmt::format("The audits differ in {}{}.\n", join(parts, ", "),
                     diff.fails_baseline() ? "" : ", which --baseline allows");
}

}  // namespace

std::string_view to_string(AuditDifference::Part part) {
  constexpr std::array names = {"packs",   "firings", "ops",   "signatures",
                                "verdict", "flops",   "bytes", "steps"};
  return names[static_cast<size_t>(part)];
}

std::string change_text(const AuditDifference& difference) {
  return difference_value_text(difference.before) + " -> " + difference_value_text(difference.after);
}

std::string diff_text(const AuditDiff& diff) {
  std::map<AuditDifference::Part, TextRows> sections;
  for (const AuditDifference& difference : diff.differences)
    sections[difference.part].push_back({difference.name, change_text(difference)});
  std::string text;
  for (const auto& [part, rows] : sections)
    text += fmt::format("@@ {}\n{}\n", to_string(part), format_columns(rows, "  "));
  if (!diff.not_compared.empty())
    text += fmt::format("Not compared, since an audit lacks them: {}.\n", join(diff.not_compared, ", "));
  return text + audit_diff_conclusion(diff);
}

Json diff_record(const AuditDiff& diff) {
  return {{"same", diff.same()},
          {"fails_baseline", diff.fails_baseline()},
          {"not_compared", diff.not_compared},
          {"differences", mapped(diff.differences, audit_difference_record)}};
}

std::string diff_json(const AuditDiff& diff) {
  Json record = {{"format_version", 1}};
  record.update(diff_record(diff));
  return json_text(record);
}

}  // namespace graft
