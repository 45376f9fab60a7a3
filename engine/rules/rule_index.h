#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/rules/rule.h"

namespace graft {

/// Finds rules by the names that users give them. Every flag and key that takes a rule's id asks here, so
/// that former ids work in all of them.
struct RuleIndex {
  /// As "pack/rule".
  std::vector<std::string> ids{};
  FormerIds former_ids{};

  /// The full ids, current or former, that `name` may mean. It may leave out the pack, or its team.
  std::vector<std::string> find(const std::string& name) const;
  /// The same for a name that must mean one id. Nothing if it means none; fails if it may mean several.
  std::optional<std::string> find_one(const std::string& name) const;
  /// What a full id stands for today: itself, unless it is a former id. The rules may be in other packs
  /// than those of the index.
  std::vector<std::string> current_ids(const std::string& id) const;

  /// The ids as one would write them in place of `name`: without their packs if it has none.
  std::vector<std::string> spellings_like(const std::string& name) const;
  /// What became of a former id whose rules are not loaded.
  std::string whereabouts(const std::string& id) const;
};

/// Without the checks. Whoever asks it about an overridden rule is told of the one that runs in its place.
RuleIndex index_of_rules(const RuleSet& rules);

}  // namespace graft
