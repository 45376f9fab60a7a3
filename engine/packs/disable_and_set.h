#pragma once

#include <set>
#include <string>
#include <vector>

#include "engine/packs/import_graph.h"
#include "engine/packs/load_rules.h"

namespace graft {

/// What is left of some packs after `disable`, and their parameters after `with` and --set.
struct Selection {
  /// In the order they run.
  std::vector<size_t> packs;
  /// As "pack/rule".
  std::set<std::string> disabled_rules;
  /// By pack.
  std::vector<Params> params;
};

Selection select_rules(const ImportGraph& graph, const RuleOptions& options, Problems& problems);

}  // namespace graft
