#pragma once

#include <span>

#include "engine/rewrite/expressions/value.h"
#include "engine/rewrite/workspace.h"

namespace graft {

class Draft;

/// A node that has this attribute is never evaluated ahead of time, as a compressed weight must not be.
constexpr std::string_view no_fold_attr = "_no_fold";

/// The result of the op on these inputs, as they were written, with T, N and their like inferred. With
/// constant inputs that is a constant; otherwise a new node of the draft, or without a draft unknown.
Value build_node(Workspace& workspace, Draft* draft, Node node, std::span<const Value> inputs);

/// The value of a constant tensor; invalid for any other value.
Tensor constant_value(Workspace& workspace, const Value& value);
/// A constant, or bare values as a constant of the type `like`, or of their own when that is invalid.
Tensor to_constant(const Value& value, DType like);

/// The outputs of a pure node whose inputs are all constant. Refuses any other, and what fails.
Tensors evaluate_ahead(Workspace& workspace, NodeId id);

}  // namespace graft
