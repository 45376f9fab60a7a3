#pragma once

#include <optional>
#include <vector>

#include "engine/graph/node.h"
#include "engine/rule_tests/choices.h"
#include "engine/rules/rule.h"

namespace graft {

/// A graph that a pattern matches, as far as signatures decide it: ops, edges and types, but no shapes,
/// values or other attributes.
struct PatternOutline {
  /// A tensor that the pattern reads and does not compute.
  struct Leaf {
    const InputPattern* pattern;
    DType dtype = DType::invalid;
    bool is_constant = false;
    /// It says where or how, as an axis or an id does.
    bool is_index = false;
  };
  struct Operand {
    /// If there is none, the operand is output `port` of `parts[part]`.
    std::optional<size_t> leaf{};
    int part = 0;
    int port = 0;
  };
  /// A node of the pattern.
  struct Part {
    Node node;
    std::vector<Operand> operands{};
  };

  std::vector<Leaf> leaves;
  std::vector<Part> parts;
};

/// Fails if the ops that are chosen do not fit together.
PatternOutline outline_pattern(const Pattern& pattern, Choices& choices);

}  // namespace graft
