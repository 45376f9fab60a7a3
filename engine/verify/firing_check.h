#pragma once

#include <unordered_map>

#include "engine/verify/firing_sides.h"
#include "engine/verify/observations.h"

namespace graft {

/// Inputs on which the two sides of a firing part.
struct FiringFault {
  /// With their defined ops, as the rule saw them.
  FiringSides sides;
  Tensors inputs;
  Difference difference;
  Tolerance tolerance;
  /// The rule claims to be exact, and would pass as `rounding`.
  bool is_only_rounding = false;
};

struct FiringResult {
  /// Why it was not checked; empty if it was.
  std::string obstacle{};
  std::shared_ptr<FiringFault> fault{};
  /// Whether no bit was seen to change.
  bool is_exact = true;
  int64_t steered_runs = 0;
  DecisionTally decisions{};
};

/// Holds firings to their rules' word, each by itself.
class FiringChecker {
 public:
  struct Options {
    uint64_t seed = 0;
    /// More trials, with the extremes of each type among them.
    bool thorough = false;
    /// The user's, allowed on top of what each rule's numerics allow.
    std::optional<double> rtol{};
    std::optional<double> atol{};
    /// May be null.
    Effort* effort = nullptr;
  };

  /// `observations` may be null. It and the library must outlive this.
  FiringChecker(const FunctionLibrary& library, Observations* observations, Options options)
      : library_(library), observations_(observations), options_(options) {}

  FiringResult check(const Firing& firing);

 private:
  FiringResult check_sides(const Firing& firing, const FiringSides& sides, bool& is_general);
  bool apply_observations(const Firing& firing, const FiringSides& sides, InputPlan& plan);
  FiringResult try_shrunk_first(const Rewriter& rule, const FiringSides& sides, const InputPlan& plan) const;
  FiringResult try_on(const Rewriter& rule, const FiringSides& sides, const InputPlan& plan) const;
  Tolerance tolerance_for(const Rewriter& rule, const FiringSides& sides,
                          std::span<const InputSpec> specs) const;

  const FunctionLibrary& library_;
  Observations* observations_;
  Options options_;
  std::unordered_map<uint64_t, FiringResult> known_;
};

}  // namespace graft
