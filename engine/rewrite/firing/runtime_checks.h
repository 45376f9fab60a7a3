#pragma once

#include "engine/rewrite/firing/draft.h"

// What a firing must respect because of how TensorFlow runs a graph, though the numbers on paper are the
// same.

namespace graft {

/// Refuses to reach across the edge of a cluster, or to touch a buffer that an op writes into.
void check_place(Draft& draft);
/// Refuses a node that TensorFlow cannot run where it stands, by itself or once it is fused with a neighbour.
void check_kernels(Draft& draft);

/// Refuses a new or edited node with an attribute below its op's minimum, such as a ConcatV2 of one tensor.
void check_minimums(const Draft& draft);

}  // namespace graft
