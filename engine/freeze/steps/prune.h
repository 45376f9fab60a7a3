#pragma once

#include <span>

#include "engine/graph/journal.h"
#include "engine/graph/model.h"

namespace graft {

/// Removes from the main graph what the roots do not need, and from the library what nothing calls.
void prune_graph(Model& model, std::span<const NodeId> roots, Journal& journal);
/// The same for a model whose boundary is settled. Also drops the references to what is gone.
void prune_to_pinned_nodes(Model& model, Journal& journal);

/// What waited for the node still waits for its control inputs.
void remove_keeping_order(Graph& graph, NodeId id);

/// Removes from each function what neither its results nor its side effects need.
void prune_function_bodies(Model& model, Journal& journal);

/// Forgets the colocations, assets, checkpoint entries and members of collections whose nodes are gone.
void drop_stale_references(Model& model, Journal& journal);

}  // namespace graft
