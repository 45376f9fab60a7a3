#pragma once

#include <set>
#include <string>

#include "engine/graph/model.h"

// The parts of a model that XLA compiles, for a CPU, a GPU or a TPU: functions that ask for it, and clusters,
// whose nodes all carry the same marks among their attributes.

namespace graft {

/// Of a node or a function.
bool asks_to_be_compiled(const Attrs& attrs);
/// Those that ask for it, or whose caller does, and all that they call.
std::set<std::string> compiled_functions(const Model& model);

/// The attributes that place a node in its cluster.
Attrs cluster_marks(const Node& node);
bool is_in_cluster(const Node& node);
/// Also true of two nodes that are in none.
bool in_same_cluster(const Node& a, const Node& b);
/// The node with the marks of `member`, where it has none of its own.
Node joined_to_cluster(Node node, const Node& member);
/// Whether the node is in a cluster, and a node outside that cluster reads it.
bool leads_out_of_cluster(const Graph& graph, NodeId id);
/// Whether TensorFlow looks for this very node when it compiles the cluster.
bool is_cluster_landmark(const Node& node);

}  // namespace graft
