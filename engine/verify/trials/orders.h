#pragma once

#include "engine/verify/trials/side_by_side.h"

namespace graft {

/// Makes the calls in several of the orders of reads and writes that TensorFlow may take. Gives how an output
/// of the candidate then varies, unless the reference's outputs vary too.
std::optional<Difference> difference_by_order(const ModelPair& pair, std::span<const ModelCall> calls,
                                              uint64_t seed);

/// Whether the reference's own outputs vary with that order.
bool reference_has_race(const ModelPair& pair, std::span<const ModelCall> calls, uint64_t seed);

}  // namespace graft
