#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/graph/journal.h"
#include "engine/graph/model.h"
#include "engine/rules/rule.h"

namespace graft {

struct DriverOptions {
  /// Stop after this many firings of rules. Rewriting is repeatable, so this gives the graph as it was then.
  std::optional<int64_t> firing_limit{};
  /// Whether nodes that stand in for others list those in `original_node_names`.
  bool record_origins = false;
  /// Told how long each pass of a rule over a graph took.
  std::function<void(const Rule&, int round, double seconds)> on_pass{};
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
