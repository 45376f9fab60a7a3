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
    /// Never null.
    Effort* effort;
  };

  /// `observations` may be null. It and the library must outlive this.
  FiringChecker(const FunctionLibrary& library, Observations* observations, Options options)
      : library_(library), observations_(observations), options_(options) {}

  FiringResult check(const Firing& firing);
  /// Shares the work among the cores. The results and the effort spent are those of checking each in turn.
  std::vector<FiringResult> check_all(std::span<const Firing* const> firings);

 private:
  /// What running a firing's two sides showed.
  struct Trial {
    FiringResult result;
    /// Whether that holds for every firing with the same sides.
    bool is_general = false;
    int64_t work = 0;
  };
  /// What is found out about a firing before its turn.
  struct Preview {
    /// If it takes no run.
    std::optional<FiringResult> result{};
    /// Equal for firings of one rule with the same sides.
    std::optional<uint64_t> key{};
    /// Whether there is memory for several such runs at once.
    bool is_small = false;
    /// The tensors of which its trial will ask what a real run shows.
    std::vector<Port> observed{};
    std::optional<Trial> trial{};
  };

  Preview preview(const Firing& firing) const;
  void try_ahead(std::span<const Firing* const> firings, std::span<Preview> previews) const;
  FiringResult conclude(const Firing& firing, Preview previewed);
  Trial try_firing(const Firing& firing) const;
  FiringResult check_sides(const Firing& firing, const FiringSides& sides, bool& is_general) const;
  bool apply_observations(const Firing& firing, const FiringSides& sides, InputPlan& plan) const;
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
