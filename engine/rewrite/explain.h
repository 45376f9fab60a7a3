#pragma once

#include <string>
#include <vector>

#include "engine/graph/model.h"
#include "engine/rules/rule.h"

namespace graft {

/// Why a rule did or did not fire at a node.
struct Explanation {
  enum class Outcome {
    fired,
    no_match,
    condition_fails,
    /// By one of the engine's guarantees.
    refused,
    /// It matches, but its replacement is what is there already, or `once` has spent it.
    no_change,
    /// It would fire, but another rule removed the node first.
    preempted,
  };

  Outcome outcome = Outcome::no_match;
  std::string rule;
  std::string node;
  /// Empty for the main graph.
  std::string function{};
  /// One sentence.
  std::string cause{};
  /// For `refused`: as the audit counts it.
  std::string refusal{};
  /// The part of the rule at fault.
  SourceSpan span{};
  /// Text of the rule, and the node or value that it stood for.
  std::vector<std::pair<std::string, std::string>> matched{};
  std::vector<std::pair<std::string, std::string>> values{};
  /// For `fired`, in rule notation.
  std::string before{};
  std::string after{};
  /// What became of the node, where it is not in the result.
  std::string note{};
};

/// Applies the rules to a frozen model, and reports on one of them at one node: as it fired, or else as
/// things stand in the result, or just before the node was removed. `rule_id` may leave out the pack,
/// and may be a former id.
Explanation explain(const Model& frozen, const RuleSet& rules, const std::string& rule_id,
                    const std::string& node);

std::string explanation_text(const Explanation& explanation);
std::string explanation_json(const Explanation& explanation);

}  // namespace graft
