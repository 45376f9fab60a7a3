#include "engine/rewrite/taking_turns.h"

#include <algorithm>

#include "engine/base/error.h"

namespace graft {

Freezer freezer_for(const RuleSet& rules, FreezeOptions options) {
  return {std::move(options), std::ranges::any_of(rules.rules, &Rule::sees_updates)};
}

WhenStable freezing_on(Freezer& freezer) {
  return [&freezer](Model& model, Journal& journal) { return freezer.go_on(model, journal); };
}

StartedModel start_for_looking(const Model& model, const RuleSet& rules, FreezeOptions options) {
  options.keep_reference = false;
  Journal unread(Journal::Detail::counts);
  const auto start = [&] {
    Freezer freezer = freezer_for(rules, options);
    Model started = freezer.start(model, unread).model;
    return StartedModel{std::move(started), std::move(freezer)};
  };
  try {
    StartedModel started = start();
    started.freezer.conclude(started.model, unread);
    return started;
  } catch (const Error&) {
    // A model with state or with no default signature can still be rewritten, as a SavedModel.
    options.for_saved_model = true;
    return start();
  }
}

}  // namespace graft
