#pragma once

#include <string>
#include <vector>

#include "engine/packs/import_graph.h"
#include "engine/packs/load_rules.h"
#include "engine/packs/overriding.h"

namespace graft {

/// What is left of some packs after `disable`, `only` and `overrides`, and their parameters after `with` and
/// --set.
struct Selection {
  /// In the order they run.
  std::vector<size_t> packs;
  /// The rules and checks that run, in that order.
  std::vector<PackedRule> rules;
  Overrides overrides;
  /// By pack.
  std::vector<Params> params;
};

Selection select_rules(const ImportGraph& graph, const RuleOptions& options, Problems& problems);

}  // namespace graft
