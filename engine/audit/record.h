#pragma once

#include "engine/audit/audit.h"
#include "engine/audit/history.h"
#include "engine/base/json.h"

// The JSON record, which the HTML report is made from too.

namespace graft {

/// Every key but "firings" and those of `untouched_record`.
Json summary_record(const Audit& audit);
Json signatures_record(const AuditedSignatures& signatures);
Json diff_record(const AuditDiff& diff);
/// The keys "untouched" and "untouched_in_functions".
Json untouched_record(const Audit& audit);
/// What `read_audit` would give of the file that `write_audit` writes, but for the firings' bindings.
StoredAudit as_stored(const Audit& audit);

}  // namespace graft
