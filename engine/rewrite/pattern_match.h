#pragma once

#include <string>
#include <utility>
#include <vector>

namespace graft {

/// One place where a pattern matches and its conditions hold.
struct PatternMatch {
  /// Empty for the main graph.
  std::string function;
  std::string root;
  /// The matched nodes in rule notation, the root last.
  std::vector<std::string> nodes;
  /// Each name of the pattern, and what it stood for.
  std::vector<std::pair<std::string, std::string>> bindings;
  /// Counted from 1, in a search by groups.
  int group = 0;
};

/// What `graft find` prints.
std::string pattern_matches_text(const std::vector<PatternMatch>& found);
std::string pattern_matches_json(const std::vector<PatternMatch>& found);

}  // namespace graft
