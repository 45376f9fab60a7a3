#pragma once

#include <optional>

#include "engine/analysis/facts.h"

// Trying one node on sample values of its operands. Each function but the last fails if they do not fit.

namespace graft {

/// Nothing is known of a sample that is not valid, and only the shape of the `hidden` one.
FactsList infer_from_samples(const Node& node, const Tensors& samples, std::optional<size_t> hidden = {});

/// What the node gives. If it cannot be run by itself, ones in the shapes that are `inferred`, or else in the
/// `likely` shape. A call gives its arguments, which have the shapes of a guessed function's results.
Tensors sample_outputs(const Node& node, const Tensors& samples, const FactsList& inferred,
                       const Dims& likely);

/// Whether the operand's value decides the shape of the result, so that generated inputs would rarely fit.
bool gives_shape(const Node& node, const Tensors& samples, size_t slot);

}  // namespace graft
