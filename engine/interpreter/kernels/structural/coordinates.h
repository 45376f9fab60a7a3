#pragma once

#include "engine/graph/node.h"

namespace graft::structural {

/// What becomes of coordinates that lie outside a tensor.
enum class Outside { fail, skip };
/// As the node's `bad_indices_policy` says.
Outside outside_policy(const Node& node);

/// The row-major positions in `dims` of `count` tuples of coordinates; -1 for one that is skipped.
Dims flat_positions(const Dims& coordinates, int64_t count, const Dims& dims,
                    Outside outside = Outside::fail);
/// Appends the coordinates of a row-major position, which must lie in `dims`.
void append_coordinates(int64_t position, const Dims& dims, Dims& coordinates);

}  // namespace graft::structural
