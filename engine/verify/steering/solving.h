#pragma once

#include <functional>
#include <vector>

#include "engine/verify/steering/elements.h"

namespace graft {

/// An x for which some function of it should give `target`.
struct Unknown {
  Element present;
  Element target;
  /// Values that may well do.
  std::vector<Element> hints{};
};

/// Each x with the place of its unknown.
using Guesses = std::vector<std::pair<size_t, Element>>;
/// Gives the function's value for each guess.
using Curve = std::function<std::vector<Element>(const Guesses&)>;

struct Solution {
  Element x;
  /// The distance of its value from the target.
  double miss;
};

/// For each unknown, of this type, the x that comes nearest to the target, and of several the one nearest to
/// its present value. NaN or an infinity is taken only where a hint suggests it or nothing else hits.
std::vector<Solution> solve(const Curve& curve, DType dtype, const std::vector<Unknown>& unknowns);

}  // namespace graft
