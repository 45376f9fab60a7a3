#include "engine/audit/baseline.h"

#include "engine/base/text.h"

namespace graft {
namespace {

std::string failing_differences_text(const AuditDiff& diff) {
  std::map<AuditDifference::Part, std::vector<std::string>> names;
  for (const AuditDifference& difference : diff.differences) {
    if (difference.fails_baseline()) names[difference.part].push_back(difference.name);
  }
  std::vector<std::string> parts;
  parts.reserve(names.size());
  for (const auto& [part, list] : names)
    parts.push_back(fmt::format("{} ({})", to_string(part), list_some(list)));
  return join(parts, " and ");
}

}  // namespace

Baseline::Baseline(std::filesystem::path path) : path_(std::move(path)) {
  try {
    figures_ = read_figures(path_);
  } catch (const Error& error) {
    throw error.within("--baseline");
  }
  if (figures_.rejection.empty()) return;
  throw Error(
      fmt::format("--baseline: {} records a rejected rewrite: {}", path_.string(), figures_.rejection),
      "give the audit of a run whose result was good");
}

void Baseline::compare(Audit& audit) const {
  if (audit.stop.reason != Stop::Reason::stable) return;
  const AuditDiff diff = diff_figures(figures_, figures_of(audit));
  audit.baseline = {path_.string(), diff};
  if (diff.fails_baseline())
    audit.notes.push_back("the rewrite differs from the baseline in " + failing_differences_text(diff));
  if (!diff.not_compared.empty()) {
    audit.notes.push_back(fmt::format("not compared, since the baseline lacks them: {}; a new audit has them",
                                      join(diff.not_compared, ", ")));
  }
}

}  // namespace graft
