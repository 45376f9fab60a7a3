#pragma once

#include <cstdint>
#include <optional>

#include "engine/interpreter/session.h"

namespace graft {

struct UsedFeeds;

struct VerifyOptions {
  /// `require` checks no more than `automatic`; it tells the caller to accept nothing but `equivalent`.
  enum class Mode { automatic, require, off };
  static constexpr double default_budget = 120;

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
  /// The most work to spend, in about the seconds that it takes. What is left then makes the verdict
  /// `partial`.
  double budget = default_budget;
  /// Told what is being checked, now and then.
  std::function<void(const std::string&)> on_progress{};
  /// If given, it is filled with the calls that were made of the whole models, for `save_feeds`. The verdict
  /// is the same either way.
  UsedFeeds* used_feeds = nullptr;
};

}  // namespace graft
