#pragma once

#include <vector>

#include "engine/interpreter/kernel.h"

namespace graft {

using FactsList = std::vector<TensorFacts>;

/// What holds for a tensor of which either holds.
TensorFacts either(const TensorFacts& a, const TensorFacts& b);
FactsList either(const FactsList& a, const FactsList& b);

bool same_facts(const TensorFacts& a, const TensorFacts& b);
bool same_facts(const FactsList& a, const FactsList& b);

/// Fills in what follows from the rest: the shape and the elements from the value, and the reverse.
void complete_facts(TensorFacts& facts);
void drop_value(TensorFacts& facts);

/// By the op's kernel: its shape function, or the kernel itself where inputs and outputs are small and
/// the inputs are known. Nothing when the op has no shape function.
std::optional<FactsList> infer_by_kernel(const ShapeCall& call);

/// What the node's `_output_shapes` claims.
FactsList annotated_facts(const Node& node);

}  // namespace graft
