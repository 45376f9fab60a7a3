#pragma once

#include "engine/audit/audit.h"
#include "engine/base/json.h"

// The parts of the JSON record, which the HTML report is made from too.

namespace graft {

/// Every key but "untouched" and "firings".
Json summary_record(const Audit& audit);
Json firing_record(const Firing& firing, size_t index);
Json verdict_record(const Verdict& verdict);

}  // namespace graft
