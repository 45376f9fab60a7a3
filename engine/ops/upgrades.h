#pragma once

#include <string>
#include <vector>

#include "engine/ops/op.h"

namespace graft {

/// Gives a node's attributes those that proto/op_upgrades.txt lists for its op and that they lack, and
/// returns their names. `input_count` bounds the length of a list. An attribute that cannot be worked out
/// stays absent.
std::vector<std::string> upgrade_attrs(const Op& op, Attrs& attrs, size_t input_count);

}  // namespace graft
