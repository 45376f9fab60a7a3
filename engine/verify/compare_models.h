#pragma once

#include <string>
#include <vector>

#include "engine/definitions/use_definitions.h"
#include "engine/verify/verify.h"

namespace graft {

/// What to compare. Each name is one that both models have, or "NAME_IN_A=NAME_IN_B".
struct CompareModelsOptions {
  /// By default all that both have; against a bare graph, `serving_default` or the only one.
  std::string signature{};
  /// By default the signature's, else the sinks of A.
  std::vector<std::string> outputs{};
  /// Inputs to pair, or inner tensors to cut at.
  std::vector<std::string> inputs{};
  /// Run in whichever model has them.
  std::vector<std::string> initializers{};
  /// What the custom ops of both models mean, from a `RuleSet`.
  Definitions definitions{};
};

/// Whether two models compute the same, whoever made them. `a` is the reference.
Verdict compare_models(Model a, Model b, const CompareModelsOptions& match = {},
                       const VerifyOptions& options = {});

}  // namespace graft
