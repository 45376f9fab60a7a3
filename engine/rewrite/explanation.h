#pragma once

#include <string>
#include <utility>
#include <vector>

#include "engine/base/source.h"

namespace graft {

/// Why a rule did or did not fire at a node.
struct RuleExplanation {
  enum class Outcome {
    fired,
    no_match,
    condition_fails,
    /// By one of the engine's guarantees.
    refused,
    /// It matches, but its replacement is what is there already, or it has `once` and has fired.
    no_change,
    /// It would fire, but another rule removed the node first.
    preempted,
    /// It matches, but too few others can be in one group with it.
    no_group,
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

/// What `graft explain` prints.
std::string explanation_text(const RuleExplanation& explanation);
std::string explanation_json(const RuleExplanation& explanation);

}  // namespace graft
