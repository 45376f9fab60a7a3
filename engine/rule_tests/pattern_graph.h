#pragma once

#include <optional>

#include "engine/graph/model.h"
#include "engine/rule_tests/choices.h"
#include "engine/rule_tests/guessing.h"

namespace graft {

struct PatternGraph {
  /// Nothing if no operands were found for one of the nodes.
  std::optional<Model> model{};
  /// The node of the pattern's root.
  NodeId root = no_node;
  /// How many of the pattern's nodes were built.
  int nodes_built = 0;
  /// How many guesses it took.
  int64_t work = 0;
  /// By the rule's names: the decisions that they depend on most.
  std::map<Slot, std::vector<Choices::Key>> decisions{};
};

/// A small graph of the pattern's form that runs. The rule's conditions are not looked at.
PatternGraph graph_from_pattern(const Pattern& pattern, const RuleHints& hints, Choices& choices);

}  // namespace graft
