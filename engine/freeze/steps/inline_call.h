#pragma once

#include "engine/graph/function.h"

namespace graft {

/// Replaces one call by the called function's body, as `freeze` does. False, with nothing changed, when
/// the node is no call or cannot be inlined.
bool inline_call(Graph& graph, NodeId call, const FunctionLibrary& library);

}  // namespace graft
