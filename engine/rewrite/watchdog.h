#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "engine/rewrite/driver.h"
#include "engine/rewrite/workspace.h"

namespace graft {

/// Stops rules that would never settle, and names them.
class Watchdog {
 public:
  Watchdog(const RuleSet& rules, std::deque<Workspace>& workspaces);

  /// Each gives a reason to stop, if there is one.
  std::optional<Stop> note_firing(size_t rule_index, const Changes& changes);
  std::optional<Stop> note_round();

 private:
  /// Of all the graphs, blind to the names and ids that new nodes get.
  uint64_t fingerprint();
  /// Blames the rules that have fired after this many firings.
  Stop stop_for(Stop::Reason reason, int64_t since) const;

  struct Visit {
    int times = 0;
    int64_t firings = 0;
  };

  const RuleSet& rules_;
  std::deque<Workspace>& workspaces_;
  int64_t nodes_ = 0;
  int64_t most_nodes_;
  int64_t most_firings_;
  int64_t firings_ = 0;
  int64_t firings_once_ = 0;
  int64_t firings_at_fingerprint_ = 0;
  int rounds_ = 0;
  std::vector<int64_t> last_fired_;
  std::map<uint64_t, Visit> visits_;
};

}  // namespace graft
