#pragma once

#include "engine/verify/trials/result_cache.h"
#include "engine/verify/trials/run_log.h"
#include "engine/verify/trials/runner.h"

// Whether rounding explains how two runs differ. A selection that both sides make is judged by the values
// that went into it, and each element by how far the reference's own rounding moves it (noise.h).

namespace graft {

/// One side of a trial.
struct SideRun {
  std::vector<Fetched> outputs;
  RunLog log{};
  /// Of the reference's results.
  const ResultCache* cache = nullptr;
  /// Makes the run again with another way to evaluate its nodes, and one for the earlier calls that gave the
  /// model its state.
  std::function<std::vector<Fetched>(const Runner::Evaluate&, const Runner::Evaluate& earlier_calls)>
      repeat{};
  /// The same for a run that is to be taped in the place of the first.
  std::function<std::vector<Fetched>(const Runner::Evaluate&)> redo{};
};

struct Explanation {
  enum class Kind {
    rounding,
    /// Rounding explains it, but it is too large to count as agreement. `reason` says more.
    unstable,
    none,
  };

  Kind kind = Kind::none;
  std::string reason{};
  /// With `none`, an element that nothing explains, if that is not the one that is furthest off.
  std::optional<Difference> difference{};
  /// With `rounding`, the largest difference once the selections are the same.
  double max_error = 0;
};

/// For each of these outputs, which are beyond the tolerance. `usual_sizes` has, for every output, the
/// typical magnitude that it first had.
std::vector<Explanation> explain(std::span<const size_t> outputs, std::span<const double> usual_sizes,
                                 const SideRun& reference, const SideRun& candidate,
                                 const Tolerance& tolerance);

}  // namespace graft
