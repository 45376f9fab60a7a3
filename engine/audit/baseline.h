#pragma once

#include "engine/audit/audit_figures.h"

namespace graft {

/// The audit of an earlier rewrite, which a new one must repeat.
class Baseline {
 public:
  /// Fails on a file that is no audit, and on the audit of a run whose result was at fault.
  explicit Baseline(std::filesystem::path path);

  /// Sets `audit.baseline`, and notes what differs and what could not be compared. Does nothing when the
  /// rules did not end well.
  void compare(Audit& audit) const;

 private:
  std::filesystem::path path_;
  AuditFigures figures_;
};

}  // namespace graft
