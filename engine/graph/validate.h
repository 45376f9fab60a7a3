#pragma once

#include "engine/graph/model.h"

namespace graft {

/// Fails, naming the node, on what TensorFlow would refuse to import: a missing or ill-typed attribute, a
/// wrong number or type of inputs, a port out of range, a cycle, a call that does not fit its function.
void validate(const Graph& graph, const FunctionLibrary& library = {});

/// The graph and every function. Also fails on recursion, and on calls nested beyond the limit.
void validate(const Model& model);

}  // namespace graft
