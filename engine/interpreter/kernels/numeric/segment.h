#pragma once

#include <span>

#include "engine/interpreter/kernels/numeric/reduction.h"

namespace graft::numeric {

/// Combines row `rows[i]` of `data` into row `segments[i]` of `totals`; an empty `rows` stands for 0, 1, 2...
/// Both are matrices of one wide type. A negative segment is skipped; any other index out of range fails.
void reduce_segments(Reduction reduction, const Tensor& data, std::span<const int64_t> rows,
                     std::span<const int64_t> segments, Tensor& totals);

}  // namespace graft::numeric
