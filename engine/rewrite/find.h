#pragma once

#include <string>
#include <vector>

#include "engine/graph/model.h"
#include "engine/rules/rule.h"

namespace graft {

/// One place where a pattern matches and its conditions hold.
struct Found {
  /// Empty for the main graph.
  std::string function;
  std::string root;
  /// The matched nodes in rule notation, the root last.
  std::vector<std::string> nodes;
  std::vector<std::pair<std::string, std::string>> bindings;
};

/// At most one match for each root, in topological order, the main graph first.
std::vector<Found> find_matches(Model& model, const Rule& search);

std::string found_text(const std::vector<Found>& found);
std::string found_json(const std::vector<Found>& found);

}  // namespace graft
