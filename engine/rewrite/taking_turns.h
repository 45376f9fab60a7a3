#pragma once

#include "engine/freeze/freezer.h"
#include "engine/rewrite/driver.h"

// Joins freezing to the rules, in the same way for a rewrite, for its replays, and for `find` and `explain`.

namespace graft {

Freezer freezer_for(const RuleSet& rules, FreezeOptions options);
/// The freezer must outlive the result.
WhenStable freezing_on(Freezer& freezer);

/// A model before any rule, and what goes on freezing it.
struct StartedModel {
  Model model;
  Freezer freezer;
};
/// For a model that will not be written, so that it may be frozen for either kind of result.
StartedModel start_for_looking(const Model& model, const RuleSet& rules, FreezeOptions options);

}  // namespace graft
