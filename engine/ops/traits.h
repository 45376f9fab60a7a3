#pragma once

#include <string_view>

#include "engine/ops/op.h"

namespace graft {

/// graft's own op, never written to a file: its control inputs are what a function must run.
constexpr std::string_view control_sink_op = "_ControlRetval";

/// Fills in what TensorFlow's signature of a built-in op leaves unsaid.
void add_traits(Op& op);

/// Placeholder and its variants, PlaceholderWithDefault included.
bool is_placeholder(const Op& op);
/// A node that declares a variable, of the resource or the reference kind.
bool is_variable(const Op& op);
/// A node that declares a lookup table.
bool is_table(const Op& op);
/// Draws other values on every run.
bool is_random(const Op& op);
/// Does nothing but run the functions in its attributes: a call, a conditional or a loop.
bool only_calls_functions(const Op& op);

}  // namespace graft
