#pragma once

#include <map>
#include <string>

#include "engine/graph/journal.h"
#include "engine/rewrite/driver.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft::testing {

/// A pack of the one rule with these keys, in YAML at the left margin.
RuleSet one_rule(std::string_view keys);
RuleSet built_in(const std::string& pack);

struct Rewritten {
  Model model;
  Journal journal = Journal();
  Stop stop{};

  /// The reasons for which matches in the result were refused, joined by commas.
  std::string refusals() const;
  const Node& node(std::string_view name) const { return model.graph.node(model.graph.node_named(name)); }
  bool operator==(const ComparableGraph& other) const { return graph(model) == other; }
};
std::ostream& operator<<(std::ostream& out, const Rewritten& rewritten);

/// Applies the rules, and checks that the result is a valid graph.
Rewritten rewritten(Model model, const RuleSet& rules);
Rewritten rewritten(std::string text, std::string_view rule_keys);
/// By the `default` pack.
Rewritten rewritten(std::string text);

}  // namespace graft::testing
