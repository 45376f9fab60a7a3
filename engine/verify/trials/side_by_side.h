#pragma once

#include <memory>
#include <span>

#include "engine/freeze/freeze.h"
#include "engine/verify/trials/runner.h"
#include "engine/verify/trials/tolerance.h"

namespace graft {

/// Two models that should agree. In the entry points, `result` names the candidate's tensors.
struct ModelPair {
  const Model& reference;
  const Model& candidate;
  std::span<const EntryPoint> entry_points;
  /// The name under which each renamed random op of the candidate draws.
  std::map<std::string, std::string> random_names{};
};

/// One run: an entry point, by its place, and a tensor for each of its inputs, invalid if left unfed.
struct ModelCall {
  size_t entry = 0;
  Tensors inputs{};
};

Feeds feeds_for(const EntryPoint& entry, const Tensors& inputs, const Model& model,
                std::string Counterpart::* side);
std::vector<std::string> fetches_for(const EntryPoint& entry, std::string Counterpart::* side);

/// What one run showed of one output.
struct OutputResult {
  enum class Kind {
    agreed,
    differed,
    /// It agreed, but in a way that proves nothing.
    inconclusive,
    /// It was far off, but no further than rounding alone takes it on these inputs.
    unstable,
    unsupported,
    /// The reference does not take these inputs.
    failed,
  };

  Kind kind = Kind::agreed;
  /// For all but the first two kinds.
  std::string reason{};
  Comparison comparison{};
  /// The reference's value or, behind an op that saturates, the value that went into it.
  Tensor value{};
};

/// Runs two models on the same inputs. State lasts from one run to the next, on both sides alike.
class SideBySide {
 public:
  SideBySide(const ModelPair& pair, Tolerance tolerance, uint64_t seed);

  /// One result for each output of the entry point.
  std::vector<OutputResult> run(const ModelCall& call);

  /// The calls that lead from the models' first state to the last result.
  const std::vector<ModelCall>& history() const { return history_; }
  int64_t work() const { return past_work_ + reference_->work(); }
  const Coverage& reference_coverage() const { return reference_coverage_; }
  const Coverage& candidate_coverage() const { return candidate_coverage_; }

 private:
  void start_afresh();
  OutputResult judge(const Fetched& expected, const Fetched& actual) const;
  OutputResult judge_values(const Tensor& expected, const Tensor& actual) const;
  void excuse_instability(const std::vector<Fetched>& expected, const std::vector<Fetched>& actual,
                          std::vector<OutputResult>& results) const;

  const ModelPair& pair_;
  Tolerance tolerance_;
  uint64_t seed_;
  bool has_state_;
  bool out_of_step_ = false;
  int64_t past_work_ = 0;
  ResultCache cache_;
  Coverage reference_coverage_;
  Coverage candidate_coverage_;
  std::unique_ptr<Runner> reference_;
  std::unique_ptr<Runner> candidate_;
  std::vector<ModelCall> history_;
};

/// The first difference that the last of these calls shows, made in order on fresh models; or else one that
/// another order of effects makes.
std::optional<Difference> difference_after(const ModelPair& pair, std::span<const ModelCall> calls,
                                           const Tolerance& tolerance, uint64_t seed);

}  // namespace graft
