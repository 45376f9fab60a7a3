#pragma once

#include <optional>

#include "engine/verify/steering/elements.h"
#include "engine/verify/steering/tape.h"

// Which steps are decisions, and the ways that each can go.

namespace graft {

/// One way that a decision can go, as a test of one of its tensors. One element that passes is enough.
struct Way {
  enum class Kind {
    /// An element, less that of the operand `against`, lies in `range`.
    number,
    /// An element is `text`.
    text,
    /// Dimension `place` lies in `range`.
    size,
    /// The step changes a text.
    edit,
    /// An element is variant number `place` of an ordinary text. It is tried, but never looked for.
    variant,
    /// An example lacks the feature `text`.
    absence,
    /// The result depends on entry `place` of a constant being what it is, and not `other_constant`'s. For a
    /// threshold, the other operand must then lie in `range`.
    entry,
  };
  static constexpr int result = -1;

  Kind kind = Kind::number;
  /// As in "never above 5". Ways of the same `group` can be tried in one run.
  std::string_view group;
  std::string detail{};
  /// An input of the step, or its `result`.
  int slot = 0;
  Range range{};
  std::optional<size_t> against{};
  /// Turns the test of a number or a text around.
  bool is_negated = false;
  /// For a number, the only element of the last axis that counts.
  std::optional<int64_t> place{};
  std::string text{};
  Tensor other_constant{};
  /// Whether the verdict needs it, if only one side has the decision. The others are worth a try.
  bool is_required = true;
  /// It takes a number beyond the range of a narrower float.
  bool overflows = false;
};

Way way_at(int slot, const Element& element, std::string_view group = "at");

bool is_decision(const TapedStep& step);
/// `others` are steps of the other model that read the same operands as this one, but act otherwise. Null if
/// the other model has this very decision.
std::vector<Way> ways_of(const TapedStep& step, const std::vector<const TapedStep*>* others);

}  // namespace graft
