#pragma once

#include <string_view>

#include "engine/ops/op.h"

namespace graft {

using Trait = Op::Trait;
using Rounding = Op::Rounding;

/// graft's own op, never written to a file: its control inputs are what a function must run.
constexpr std::string_view control_sink_op = "_ControlRetval";

/// Fills in what TensorFlow's signature of a built-in op leaves unsaid, from the op's line of
/// proto/op_traits.txt, which is empty if it has none.
void add_traits(Op& op, std::string_view line);

/// Whether an input is a handle or a reference.
bool takes_state(const Op& op);

/// Whether TensorFlow rejects the op in a graph of this version.
inline bool is_removed_in(const Op& op, int producer) {
  return op.deprecated_at && *op.deprecated_at <= producer;
}

/// Declares a variable or a lookup table.
inline bool holds_state(const Op& op) { return op.has(Trait::variable) || op.has(Trait::table); }

}  // namespace graft
