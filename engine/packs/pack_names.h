#pragma once

#include <string>
#include <vector>

#include "engine/packs/import_graph.h"

namespace graft {

/// What the rules and checks of one pack may mention: its own names, and the sub-patterns and custom ops of
/// all that it imports. An imported sub-pattern means what it means at home, so the parameters and the
/// sub-patterns that it mentions are here too, as "pack/name".
struct PackNames {
  Params params;
  SubPatterns subpatterns;
  std::vector<std::string> custom_ops;
};

/// `params` has the values for each pack of the graph.
PackNames names_in_pack(const ImportGraph& graph, size_t pack, std::span<const Params> params);
/// For text outside the packs, which sees them as an importer would. The first pack to have a name wins.
PackNames names_from_packs(const ImportGraph& graph, std::span<const size_t> packs,
                           std::span<const Params> params);

}  // namespace graft
