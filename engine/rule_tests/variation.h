#pragma once

#include <functional>
#include <vector>

#include "engine/base/random.h"
#include "engine/graph/model.h"
#include "engine/rules/rule.h"

namespace graft {

/// One change to a small graph. It still applies after other changes, though the result may be no valid
/// graph.
using Variation = std::function<void(Model&)>;

/// What an author may not have thought of, in one graph.
struct Variations {
  /// With the integer constants, such as axes. These often need `square` for the shapes to fit still.
  std::vector<Variation> attributes;
  std::vector<Variation> values;
  std::vector<Variation> shapes;
  /// Other types, and the other ops that the rule's patterns allow.
  std::vector<Variation> types;
  /// Gives all dimensions above 1 one size, so that a transposed operand or another layout fits too.
  Variation square;
  /// Gives every float constant of several elements new values, unlike each other.
  Variation scramble;
};

Variations variations_of(const Model& model, const Rule& rule, Random& random);

}  // namespace graft
