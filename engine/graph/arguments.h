#pragma once

#include "engine/graph/node.h"

namespace graft {

/// The argument of the node's op to which an input or an output belongs; a blank one when that is unknown.
const ArgDef& argument_at(const Node& node, size_t slot);
const ArgDef& argument_of_output(const Node& node, size_t port);

}  // namespace graft
