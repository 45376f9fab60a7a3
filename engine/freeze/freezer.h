#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/freeze/freeze.h"

namespace graft {

struct Freezing;

/// Freezing that takes turns with the rules, since a rule may remove the last writer of a variable, and a new
/// constant may let more rules fire. Call `start`, then `go_on` whenever the rules have settled, then
/// `conclude`.
class Freezer {
 public:
  /// With `shows_updates`, the first turn of the rules also sees assignments that no output runs.
  Freezer(FreezeOptions options, bool shows_updates)
      : options_(std::move(options)), shows_updates_(shows_updates) {}

  /// As `freeze`, but a variable that is written stays, whatever the result can carry.
  Frozen start(Model loaded, Journal& journal);
  /// Freezes what nothing writes any more, and drops the initializers that nothing needs any more. Tells
  /// whether the rules have anything new to look at.
  bool go_on(Model& model, Journal& journal);
  /// Refuses the variables that can neither be frozen nor stay. Gives the notes since `start`.
  std::vector<std::string> conclude(Model& model, Journal& journal);
  /// Inputs that nothing reads go only where a binding changes how the model is called anyway. Elsewhere
  /// callers still feed them. Gives a note on either.
  std::vector<std::string> settle_unread_inputs(Model& model, Journal& journal) const;

 private:
  Freezing resume(Model& model, Journal& journal);

  FreezeOptions options_;
  bool shows_updates_;
  std::map<std::string, std::string> dropped_writers_;
  std::vector<std::string> inputs_read_at_start_;
  std::vector<std::string> notes_;
};

}  // namespace graft
