#pragma once

#include "engine/verify/trials/rounding_meter.h"
#include "engine/verify/trials/used_feeds.h"

namespace graft {

/// Adds the calls of one series of trials to `UsedFeeds`, whose entry points must be set. The series may have
/// more inputs and outputs after those, as with stand-ins.
class CallRecorder {
 public:
  CallRecorder(UsedFeeds& feeds, const ModelPair& pair, const Tolerance& tolerance, uint64_t seed,
               bool is_extra);

  /// After `sides` has made the call.
  void note(const ModelCall& call, bool is_ordinary, std::span<const OutputResult> results,
            const SideBySide& sides);

 private:
  UsedCall::Outcome outcome_of(const OutputResult& result) const;
  bool repeats_first_series(const UsedCall& call);

  UsedFeeds& feeds_;
  const Model& reference_;
  Tolerance tolerance_;
  RoundingMeter meter_;
  bool is_extra_;
  size_t earlier_calls_;
  size_t position_ = 0;
};

}  // namespace graft
