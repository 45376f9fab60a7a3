#pragma once

#include "engine/base/error.h"
#include "engine/interpreter/kernel.h"

namespace graft {

/// Kernels and shape functions count on a first tensor in each list of inputs that must have one.
inline void check_lists_are_filled(const Node& node) {
  for (const ArgDef& argument : node.op->inputs) {
    if (!argument.is_list() || argument_length(node, argument) != 0) continue;
    const AttrDef* length =
        node.op->find_attr(argument.number_attr.empty() ? argument.type_list_attr : argument.number_attr);
    if (length != nullptr && length->minimum > 0)
      fail("input '{}' of {} is an empty list", argument.name, node.op->name);
  }
}

/// The kernel has a shape function.
inline auto infer_checked(const Kernel& kernel, const ShapeCall& call) {
  check_lists_are_filled(call.node);
  return kernel.infer_shapes(call);
}

}  // namespace graft
