#pragma once

#include <string>
#include <vector>

#include "engine/packs/import_graph.h"

namespace graft {

/// For a run without --locked: how its packs differ from the lock files beside those that `arguments` name,
/// which are the graph's roots. Each difference is also a warning, and none is an error.
std::vector<LockDeparture> note_lock_departures(const ImportGraph& graph,
                                                const std::vector<std::string>& arguments,
                                                Problems& problems);

/// Whether it is one of those warnings.
bool is_lock_departure(const Diagnostic& diagnostic);

}  // namespace graft
