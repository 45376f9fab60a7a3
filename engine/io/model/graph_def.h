#pragma once

#include <memory>

#include "engine/graph/model.h"
#include "engine/io/wire/wire.h"

namespace graft {

/// The graph and its functions, not yet validated. `owner` keeps the bytes alive.
Model read_graph_def(const WireField& graph_def, const std::shared_ptr<const void>& owner,
                     bool unused_functions);

/// With the nodes in topological order.
WireWriter encode_graph_def(const Model& model);

/// Fails when no program could read a message of this size.
void check_message_size(size_t bytes);

}  // namespace graft
