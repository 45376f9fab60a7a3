#pragma once

#include <variant>

#include "engine/rewrite/firing/refusal.h"
#include "engine/rewrite/matcher.h"

// One firing, and every guarantee of docs/guarantees.md. The replacement is built as a draft (draft.h),
// checked for types (type_checks.h) and against what TensorFlow can run (runtime_checks.h), given the
// branches and order of what it replaces (control_inheritance.h), spliced in (splice_targets.h) and recorded
// (evidence.h). Any step may throw a Refusal, which leaves the graph as it was. No rule has to repeat these
// checks, and none can avoid them.

namespace graft {

struct FiringOptions {
  /// Whether to fill in the firing's evidence and successors.
  bool in_detail = false;
  bool record_origins = false;
  /// Only to see whether it would be refused; the graph stays as it is.
  bool is_trial = false;
};

struct Fired {
  /// Empty when the rule left the graph as it was.
  Changes changes;
  Firing firing;
};

/// The first of the rule's conditions that does not hold, or null. May throw a Refusal.
const Term* unmet_condition(Workspace& workspace, const Rule& rule, const Match& match);

/// Carries out the rule's replacement, whole or not at all, for one match or for a group of them.
std::variant<Fired, Refusal> fire(Workspace& workspace, const Rule& rule, std::span<const Match> matches,
                                  const FiringOptions& options);

}  // namespace graft
