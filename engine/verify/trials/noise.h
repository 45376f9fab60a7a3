#pragma once

#include "engine/base/random.h"
#include "engine/verify/trials/result_cache.h"
#include "engine/verify/trials/run_log.h"

namespace graft {

constexpr double most_nudge_units = 32;
/// A few samples of the noise may all fall short of it.
constexpr double noise_margin = 4;

/// Evaluates nodes as another implementation might: each float that is rounded is nudged at random. How far
/// that moves an element of the reference is how far its own rounding could.
class Nudger {
 public:
  struct Options {
    uint64_t seed = 0;
    /// With -1, each nudge goes the other way.
    int direction = 1;
    /// The largest nudge, in units of the type's precision, and the same for the 16-bit types.
    double units = 1;
    double short_units = 1;
    /// Whether a result that overflows or underflows is kept within range, to show what depends on it.
    bool saturates = false;
    /// Arithmetic on numbers as short as 1.5 is exact in every implementation, and ties among them are real.
    bool spares_short_numbers = false;
    /// A step that is less precise than the outputs in doubt, and that the other run made on the same bits,
    /// is no reason for them to differ.
    double precision_in_doubt = 0;
    const RunLog* other_run;
    /// Whether such a step is spared even if the other run lacks it.
    bool spares_coarser_types = false;
    /// So many steps that round are not nudged at first, and come from the cache if they can.
    size_t spared_steps = 0;
    const ResultCache& cache;
  };

  explicit Nudger(const Options& options) : options_(options), random_(options.seed) {}

  Tensors evaluate(const Node& node, std::span<const Tensor> inputs);
  /// Of the least precise type that was nudged.
  double coarsest_precision() const { return coarsest_precision_; }

 private:
  Tensor nudged(const Tensor& tensor, double least_precision);

  Options options_;
  Random random_;
  size_t steps_ = 0;
  double coarsest_precision_ = 0;
};

}  // namespace graft
