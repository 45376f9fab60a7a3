#pragma once

#include <functional>

#include "engine/graph/journal.h"
#include "engine/graph/model.h"

namespace graft {

/// Whether `value` is what `variable`, a handle or a reference, held when it was read. Looks through
/// Identities, but through no node that may be fed.
bool is_read_of(const Graph& graph, Port value, Port variable, const std::function<bool(NodeId)>& is_fed);

/// Disarms the assignments of a variable to itself. Where anything else writes the variable, they may undo
/// that, and stay.
void drop_self_assignments(Model& model, const std::function<bool(NodeId)>& is_fed, Journal& journal);

}  // namespace graft
