#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/analysis/facts.h"
#include "engine/analysis/flat_graph.h"

namespace graft {

/// The first place at which a model cannot take the shapes that it is fed.
struct ShapeRejection {
  /// A later step has a larger number.
  size_t step = 0;
  /// False if a run may succeed all the same: a tensor is only empty, or the branch may not be taken.
  bool is_fatal = true;
  /// The sizes and small values that the step was given, among which the cause is likely to be.
  std::vector<int64_t> numbers{};
};

/// Asks the shape functions whether a model takes fed tensors of certain shapes. ShapeInference says what
/// holds if a run succeeds; this says where a run would fail. Fed shapes may be partly unknown, and are then
/// rejected only for what is known of them. After a change, only what follows from it is inferred again.
class ShapeCheck {
 public:
  /// At first nothing is known of the `fed` tensors. The model must outlive this.
  ShapeCheck(const Model& model, std::span<const Port> fed, std::span<const NodeId> outputs);

  /// `index` is into `fed`.
  void feed(size_t index, TensorFacts facts);
  std::optional<ShapeRejection> first_rejection();
  /// From now on, the step is rejected only if that is fatal.
  void excuse(size_t step) { is_excused_[step] = true; }
  /// Grows with the time taken so far, but is the same on every machine.
  int64_t work() const { return work_; }

 private:
  using Step = FlatGraph::Step;
  struct Known {
    TensorFacts facts{};
    /// How many branches lie around the tensor that may or may not be taken. Nothing if one is not.
    std::optional<int> undecided = 0;
  };

  std::optional<ShapeRejection> run(size_t place);
  std::optional<int> undecided_around(const Step& step) const;
  FactsList infer(const Step& step) const;
  FactsList infer_op(const Step& step) const;
  std::optional<int> undecided_in_branch(const Step& step, size_t chooser, int64_t branch,
                                         int undecided) const;
  void publish(const Step& step, FactsList outputs, std::optional<int> undecided);
  void set(size_t tensor, Known known);
  bool gives_empty_tensor(const Step& step, const FactsList& outputs) const;
  std::vector<int64_t> numbers_near(const Step& step) const;

  const Model& model_;
  FlatGraph flat_;
  /// By tensor.
  std::vector<Known> known_;
  std::vector<std::vector<size_t>> readers_;
  /// By step.
  std::vector<char> is_stale_;
  std::vector<bool> is_excused_;
  std::vector<bool> follows_feed_;
  int64_t work_ = 0;
};

}  // namespace graft
