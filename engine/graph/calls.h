#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/graph/model.h"

namespace graft {

/// Whether the node runs one function once: a PartitionedCall, or a node whose op is the function.
bool names_a_call(const Node& node, const FunctionLibrary& library);

/// The functions that the graph may run, each after all that it calls. Fails on recursion.
std::vector<std::string> callees_first(const Graph& graph, const FunctionLibrary& library);

/// Gives each function that the node names the name that `new_name` returns. False if none changed.
bool rename_callees(Node& node, const FunctionLibrary& library,
                    const std::function<std::string(const std::string&)>& new_name);

/// `wanted`, or else `wanted_N` with an N for which `is_taken` is false.
std::string free_name(const std::string& wanted, const std::function<bool(const std::string&)>& is_taken);

}  // namespace graft
