#pragma once

#include "engine/audit/audit.h"
#include "engine/base/json.h"

// The JSON record, which the HTML report is made from too.

namespace graft {

/// Every key but "untouched" and "firings".
Json summary_record(const Audit& audit);
Json signatures_record(const AuditedSignatures& signatures);
Json diff_record(const AuditDiff& diff);

}  // namespace graft
