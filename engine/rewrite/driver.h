#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/graph/journal.h"
#include "engine/graph/model.h"
#include "engine/rules/rule.h"

// Applies rules to a model. The driver takes the rules in order and the candidate roots from a worklist, less
// those that screening.h rules out; the matcher offers matches, which groups.h may gather; expressions/
// evaluates conditions and replacements, and firing/ carries one out. The workspace keeps what is known of
// each graph up to date, and the watchdog stops rules that never settle. find.h and explain.h use the same
// matcher. The same model and rules always give the same firings, and no code here knows a built-in rule.

namespace graft {

/// Called when no rule can fire. It may change the model in any way, and tells whether the rules should go
/// on.
using WhenStable = std::function<bool(Model&, Journal&)>;

struct DriverOptions {
  /// Stop after this many firings of rules. Rewriting is repeatable, so this gives the graph as it was then.
  std::optional<int64_t> firing_limit{};
  /// Whether nodes that stand in for others list those in `original_node_names`.
  bool record_origins = false;
  /// Told how long each pass of a rule over a graph took.
  std::function<void(const Rule&, int round, double seconds)> on_pass{};
  WhenStable when_stable{};
};

/// Why the rules stopped.
struct Stop {
  enum class Reason {
    stable,
    firing_limit,
    /// The graph came back to an earlier state, or never settled.
    loop,
    growth,
    /// Stable, but a rule's `fires` count was not met.
    unmet_count,
  };

  Reason reason = Reason::stable;
  int rounds = 0;
  /// The ids of the rules at fault.
  std::vector<std::string> rules{};
  /// A sentence that names them.
  std::string message{};
};

/// Applies the rules in order, in the main graph and every function body, until a round changes nothing.
/// The model's boundary says which nodes must stay.
Stop apply_until_stable(Model& model, const RuleSet& rules, Journal& journal,
                        const DriverOptions& options = {});

/// The functions and actions that rules may call.
const Vocabulary& vocabulary();

}  // namespace graft
