#include "engine/audit/audit_diff.h"

#include <algorithm>
#include <set>

#include "engine/audit/audit_figures.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/rules/rule_index.h"

namespace graft {
namespace {

/// Ids of rules that were renamed, split or merged into each other. Only their sums can be compared.
using RelatedIds = std::set<std::string>;

void relate_ids(RelatedIds ids, std::vector<RelatedIds>& groups) {
  std::erase_if(groups, [&](const RelatedIds& group) {
    if (std::ranges::none_of(group, [&](const std::string& id) { return ids.contains(id); })) return false;
    ids.insert(group.begin(), group.end());
    return true;
  });
  groups.push_back(std::move(ids));
}

/// For the ids that `older` still uses, and `newer` knows as former.
void relate_former_ids(const AuditFigures& older, const AuditFigures& newer,
                       std::vector<RelatedIds>& groups) {
  const RuleIndex then{.former_ids = older.former_ids};
  const RuleIndex now{.former_ids = newer.former_ids};
  for (const std::string& id : keys_of(older.parts.at(AuditDifference::Part::firings))) {
    const std::vector<std::string> current = now.current_ids(id);
    if (!newer.former_ids.contains(id) || current == then.current_ids(id)) continue;
    RelatedIds ids(current.begin(), current.end());
    ids.insert(id);
    relate_ids(std::move(ids), groups);
  }
}

void sum_related_rules(const RelatedIds& ids, AuditFigures& figures) {
  using enum AuditDifference::Part;
  for (auto& [part, values] : figures.parts) {
    if (part != firings && part != flops && part != bytes) continue;
    int64_t sum = 0;
    for (const std::string& id : ids) {
      if (const auto entry = values.extract(id)) sum += std::get<int64_t>(entry.mapped());
    }
    values[join(std::vector(ids.begin(), ids.end()), " + ")] = sum;
  }
}

void add_part_differences(AuditDifference::Part part, const AuditFigures::Values& before,
                          const AuditFigures::Values& after, std::vector<AuditDifference>& differences) {
  AuditFigures::Values all = before;
  all.insert(after.begin(), after.end());
  for (const auto& [name, value] : all) {
    AuditDifference::Value lacking;
    if (std::holds_alternative<int64_t>(value)) lacking = 0;
    AuditDifference difference{part, name, before.contains(name) ? before.at(name) : lacking,
                               after.contains(name) ? after.at(name) : lacking};
    if (difference.before != difference.after) differences.push_back(std::move(difference));
  }
}

}  // namespace

bool AuditDiff::same() const { return std::ranges::none_of(differences, &AuditDifference::counts); }

bool AuditDiff::fails_baseline() const {
  return std::ranges::any_of(differences, &AuditDifference::fails_baseline);
}

AuditDiff diff_figures(AuditFigures before, AuditFigures after) {
  std::vector<RelatedIds> groups;
  relate_former_ids(before, after, groups);
  relate_former_ids(after, before, groups);
  for (const RelatedIds& ids : groups) {
    for (AuditFigures* side : {&before, &after}) sum_related_rules(ids, *side);
  }
  const auto both_have = [&](auto part) { return before.parts.contains(part) && after.parts.contains(part); };
  AuditDiff diff;
  for (const auto& [part, values] : before.parts) {
    if (both_have(part)) add_part_differences(part, values, after.parts.at(part), diff.differences);
  }
  if (!both_have(AuditDifference::Part::signatures)) diff.not_compared.emplace_back("signatures");
  if (!both_have(AuditDifference::Part::flops)) diff.not_compared.emplace_back("cost");
  return diff;
}

AuditDiff diff_audits(const std::filesystem::path& before, const std::filesystem::path& after) {
  AuditFigures first = read_figures(before);
  return diff_figures(std::move(first), read_figures(after));
}

}  // namespace graft
