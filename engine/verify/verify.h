#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "engine/freeze/freeze.h"
#include "engine/interpreter/session.h"
#include "engine/verify/trials/verdict.h"

namespace graft {

struct VerifyOptions {
  /// `require` checks no more than `automatic`; it tells the caller to accept nothing but `equivalent`.
  enum class Mode { automatic, require, off };

  Mode mode = Mode::automatic;
  /// For the first trial, by signature key or tensor name. Inputs left out are generated.
  Feeds feeds{};
  uint64_t seed = 0;
  /// 0 leaves it to the model's cost.
  int trials = 0;
  /// Given either, floats agree when |a - b| <= atol + rtol * |a|. By default the tolerance follows the
  /// type and the `numerics` of the rules that fired.
  std::optional<double> rtol{};
  std::optional<double> atol{};
};

/// The model as it was after this many firings of rules.
using Replay = std::function<Model(int64_t rule_firings)>;

/// Compares `result` with the model as loaded, and checks each firing by itself. `frozen.model` is the
/// model before any rule, and the journal must keep its firings.
Verdict verify(const Frozen& frozen, const Model& result, const Journal& journal, const Replay& replay,
               const VerifyOptions& options);

}  // namespace graft
