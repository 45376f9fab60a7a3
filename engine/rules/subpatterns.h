#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/yaml/yaml.h"

namespace graft {

/// One way to match: statements, of which the last is the root.
using PatternText = std::vector<Assignment>;

/// `name(parameters): alternatives`, under `patterns:`.
struct SubPattern {
  Word name;
  std::vector<std::string> parameters{};
  /// None if the definition has errors.
  std::vector<PatternText> alternatives{};
  /// For a name that several imports define, and that therefore cannot be used: their names.
  std::vector<std::string> rival_packs{};
};
using SubPatterns = std::map<std::string, SubPattern, std::less<>>;

/// A text, or a list of them.
std::vector<PatternText> parse_alternatives(const Yaml& written);
void read_subpatterns(const Yaml& definitions, SubPatterns& into, Problems& problems);

/// The pattern without calls of sub-patterns, once for each choice among their alternatives.
std::vector<PatternText> expand_subpatterns(const PatternText& pattern, const SubPatterns& subpatterns);

/// Whether the name was made by an expansion, for a name that is a sub-pattern's own.
inline bool is_private_name(std::string_view name) { return name.find('#') != std::string_view::npos; }

}  // namespace graft
