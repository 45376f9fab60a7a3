#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/graph/graph.h"

// What the guesses of ends.h and predictions.h have in common: where data enters a graph, where its values
// go, and what a node's name tells of who made it.

namespace graft {

/// A placeholder, or what takes examples from a dataset, a queue or a reader.
bool brings_data(const Node& node);
/// Whether the value that is read there goes into the result, and not only its shape or its choice of branch.
bool carries_value(const Graph& graph, Use use);
/// By id: the roots and all that their values go into, entering only the nodes for which `enters` holds.
std::vector<bool> value_descendants(const Graph& graph, std::span<const NodeId> roots,
                                    const std::function<bool(NodeId)>& enters = {});
/// By id: the roots and all whose values go into them.
std::vector<bool> value_ancestors(const Graph& graph, std::span<const NodeId> roots);

bool writes_variable(const Graph& graph, NodeId id);
/// A handle or a variant, which Session::Run cannot return.
bool gives_opaque_value(const Graph& graph, NodeId id);

/// "a/b" of "a/b/c"; empty for a name outside all scopes.
std::string_view scope_of(std::string_view name);
/// Whether it lies in a scope under a name that nobody chose, as "rnn/Shape_1" does.
bool is_library_internal(const Node& node);

}  // namespace graft
