#pragma once

#include "engine/base/random.h"
#include "engine/verify/steering/ways.h"

// Whether a step went a given way, and what it would take to send it there.

namespace graft {

/// A change to one of a step's tensors.
struct Wish {
  size_t step;
  /// As in `Way`.
  int slot;
  Edits edits{};
  /// In the place of edits: an axis, and its new size.
  std::optional<std::pair<int, int64_t>> size{};
};

/// Unless it `matters`, only some places of a large tensor are looked at.
bool goes(const Way& way, const TapedStep& step, bool matters);

/// At how many places in the step's tensors the way can be asked for.
int64_t place_count(const Way& way, const TapedStep& step);
/// Adds to `wish` what would send the step this way at one place. Other attempts aim at other values.
void wish_for(const Way& way, const TapedStep& step, int64_t place, int attempt, Random& random, Wish& wish);

}  // namespace graft
