#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/audit/audit.h"

namespace graft {

/// What is compared of an audit.
struct AuditFigures {
  using Values = std::map<std::string, AuditDifference::Value>;

  /// By name. A part that the audit does not record is absent. Rules that never fired have a 0.
  std::map<AuditDifference::Part, Values> parts{};
  FormerIds former_ids{};
  /// Why the run's result was rejected, unless only for its own baseline. Otherwise empty.
  std::string rejection{};
};

AuditFigures read_figures(const std::filesystem::path& path);
AuditFigures figures_of(const Audit& audit);

AuditDiff diff_figures(AuditFigures before, AuditFigures after);

}  // namespace graft
