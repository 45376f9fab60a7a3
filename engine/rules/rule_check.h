#pragma once

#include <optional>

#include "engine/rules/rule_scope.h"

namespace graft {

/// The rule that a YAML mapping describes, under the full `id`. Nothing if it has errors.
std::optional<Rule> check_rule(const Yaml& written, std::string id, const PackScope& scope);

/// The same for a mapping that replaces nothing: a search for `pattern`, unless that is null, under the
/// mapping's `where`. It is of no use if errors were noted.
Rule check_search(const Yaml& written, const Yaml* pattern, std::string id, const PackScope& scope);

/// `parse_search` with the names of packs.
Rule parse_search_in(const PackScope& scope, std::string pattern, const std::vector<std::string>& conditions,
                     const std::vector<std::string>& key);

/// Notes the rules that never get to fire, since an earlier one replaces all that they match.
void check_shadowing(std::span<const Rule> rules, Problems& problems);

}  // namespace graft
