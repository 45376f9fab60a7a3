#pragma once

#include "engine/verify/compare_models.h"
#include "engine/verify/trials/used_feeds.h"

namespace graft {

/// Two models from any source, inlined and pruned, with their inputs and outputs paired.
struct MatchedModels {
  Model a;
  Model b;
  /// `reference` names tensors of `a`, and `result` those of `b`; it is empty for an input that `b` lacks.
  std::vector<EntryPoint> entry_points{};
  /// What only one of them has, a sentence each.
  std::vector<std::string> gaps{};
  /// Pairings that were not by name.
  std::vector<std::string> notes{};
  /// The entry points and the initializers, by their names in the models as they were loaded.
  UsedFeeds as_loaded{};
};

/// Fails when no output can be paired, or `b` needs an input that `a` lacks.
MatchedModels match_models(Model a, Model b, const CompareModelsOptions& options);

}  // namespace graft
