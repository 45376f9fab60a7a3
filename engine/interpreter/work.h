#pragma once

#include <optional>
#include <span>

#include "engine/graph/node.h"

// What running costs, in units of about one elementwise operation. Unlike time, it is the same on every
// machine.

namespace graft {

/// For any node, however small its tensors.
constexpr int64_t work_of_node = 700;
/// About what one core does in a second.
constexpr int64_t work_per_second = 600'000'000;

/// The elements of the node's largest output, without computing it; nothing if its shape function cannot
/// tell.
std::optional<int64_t> largest_output(const Node& node, std::span<const Tensor> inputs);
/// Beyond `work_of_node`.
int64_t work_of(const Node& node, std::span<const Tensor> inputs, std::span<const Tensor> outputs);

}  // namespace graft
