#pragma once

#include "engine/verify/trials/side_by_side.h"

namespace graft {

/// Measures how far rounding may move each element of the reference's outputs, for a runtime that cannot
/// nudge the steps itself. Its runs are apart from the verdict's, and spend none of their budget.
class RoundingMeter {
 public:
  /// The pair must outlive this.
  RoundingMeter(const ModelPair& pair, uint64_t seed) : pair_(pair), seed_(seed) {}

  void start_afresh();
  /// For each result of the call, floats in the shape of its output; invalid where that has no value.
  /// `coverage` gains the nodes that ran.
  Tensors measure(const ModelCall& call, std::span<const OutputResult> results, Coverage& coverage);

 private:
  std::vector<Fetched> nudged_run(Runner& runner, const ModelCall& call, double precision,
                                  Coverage& coverage);

  const ModelPair& pair_;
  uint64_t seed_;
  uint64_t runs_ = 0;
  /// One for each sample, since each has state of its own.
  std::vector<std::unique_ptr<Runner>> runners_;
};

}  // namespace graft
