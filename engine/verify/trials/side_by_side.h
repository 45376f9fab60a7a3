#pragma once

#include <array>
#include <memory>
#include <span>

#include "engine/freeze/freeze.h"
#include "engine/verify/inputs/sizes.h"
#include "engine/verify/trials/explanation.h"
#include "engine/verify/trials/result_cache.h"

namespace graft {

/// Two models that should agree. In the entry points, `result` names the candidate's tensors.
struct ModelPair {
  const Model& reference;
  const Model& candidate;
  std::span<const EntryPoint> entry_points;
  /// The name under which each renamed random op of the candidate draws.
  std::map<std::string, std::string> random_names{};
  /// If given, the reference counts as failing on the inputs for which it does not hold.
  std::function<bool(const Tensors&)> admits{};

  const Model& model(std::string Counterpart::* side) const {
    return side == &Counterpart::reference ? reference : candidate;
  }
};

/// One run: an entry point, by its place, and a tensor for each of its inputs, invalid if left unfed.
struct ModelCall {
  size_t entry = 0;
  Tensors inputs{};
  /// Then its sizes may be any, and a run that would make a huge tensor is given up.
  bool is_steered = false;
};

Feeds feeds_for(const EntryPoint& entry, const Tensors& inputs, const Model& model,
                std::string Counterpart::* side);
std::vector<std::string> fetches_for(const EntryPoint& entry, std::string Counterpart::* side);
CalledModel called_by(const EntryPoint& entry, const Model& model, std::string Counterpart::* side);
/// Of all entry points.
std::vector<NodeId> output_nodes(const ModelPair& pair, std::string Counterpart::* side);
bool draws_random_numbers(const ModelPair& pair, std::string Counterpart::* side);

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
  /// With `unsupported`: whether the other side was computed.
  bool is_one_sided = false;
  /// The reference's output and the candidate's, where both were computed.
  std::array<Tensor, 2> outputs{};
  /// With `unstable`: whether it was an approximation that exceeded the tolerance, behind a last activation.
  bool exceeds_tolerance = false;
};

/// Runs two models on the same inputs. State lasts from one run to the next, on both sides alike.
class SideBySide {
 public:
  /// `effort` may be null.
  SideBySide(const ModelPair& pair, Tolerance tolerance, uint64_t seed, Effort* effort);

  /// One result for each output of the entry point. `tapes`, if any, record the reference and the candidate.
  std::vector<OutputResult> run(const ModelCall& call, std::span<Tape> tapes = {});

  /// The calls that lead from the models' first state to the last result.
  const std::vector<ModelCall>& history() const { return history_; }
  /// Whether one run can bear on the next.
  bool has_state() const { return has_state_; }
  /// Of the reference's plain runs.
  int64_t work() const { return work_; }
  const Coverage& reference_coverage() const { return sides_[0].coverage; }
  const Coverage& candidate_coverage() const { return sides_[1].coverage; }

 private:
  struct Side {
    std::string Counterpart::* names;
    std::unique_ptr<Runner> runner{};
    Coverage coverage{};
  };

  std::unique_ptr<Runner> fresh_runner(const Side& side) const;
  void start_afresh();
  std::vector<Fetched> make_call(const Side& side, Runner& runner, const ModelCall& call,
                                 Runner::Watch watch) const;
  SideRun run_side(Side& side, Tape* tape);
  std::vector<Fetched> repeat(Side& side, const Runner::Watch& last_call,
                              const Runner::Evaluate& earlier_calls);
  void settle_doubts(const SideRun& reference, const SideRun& candidate, bool is_taped,
                     std::vector<OutputResult>& results);

  const ModelPair& pair_;
  Tolerance tolerance_;
  uint64_t seed_;
  Effort* effort_;
  bool has_state_;
  bool out_of_step_ = true;
  int64_t work_ = 0;
  ResultCache cache_;
  std::array<Side, 2> sides_{{{&Counterpart::reference}, {&Counterpart::result}}};
  std::vector<ModelCall> history_;
  /// By entry point and output: the typical magnitude of its first values that were not all zero.
  std::map<size_t, std::vector<double>> usual_sizes_;
};

/// The first difference that the last of these calls shows, made in order on fresh models; or else one that
/// another order of effects makes.
std::optional<Difference> difference_after(const ModelPair& pair, std::span<const ModelCall> calls,
                                           const Tolerance& tolerance, uint64_t seed);

}  // namespace graft
