#pragma once

#include <unordered_map>
#include <unordered_set>

#include "engine/graph/node.h"
#include "engine/verify/trials/tolerance.h"

namespace graft {

/// A step at which the last bit of a float can change the result outright: a comparison, a Floor, an ArgMax,
/// a top-k.
struct LoggedSelection {
  /// The session that ran it keeps it alive.
  const Node* node;
  Tensors inputs;
  Tensors outputs;
};

/// Whether the node gives floats that another implementation might round otherwise.
bool rounds(const Node& node);
bool is_selection(const Node& node, std::span<const Tensor> inputs, const Tensors& outputs);

/// What judging a run's outputs needs to know of its steps.
class RunLog {
 public:
  RunLog() = default;
  explicit RunLog(bool keeps_bounds) : keeps_bounds_(keeps_bounds) {}

  void note(const Node& node, std::span<const Tensor> inputs, const Tensors& outputs);

  const std::vector<LoggedSelection>& selections() const { return selections_; }
  /// Whether this run too rounded with this op on these very inputs.
  bool rounded_alike(const Node& node, std::span<const Tensor> inputs) const;
  /// How many of the steps that round come before the last tenth of the work; 0 if all of it was cheap.
  size_t steps_before_tail() const;
  /// If a result came from an op that saturates, what went into it; else invalid.
  Tensor before_saturation(const Tensor& result) const;
  /// The same, and if the log keeps bounds also for a Relu6, which hides nothing between them.
  Tensor before_bounds(const Tensor& result) const;

 private:
  bool keeps_bounds_ = false;
  std::vector<LoggedSelection> selections_;
  std::unordered_set<uint64_t> rounded_;
  /// By step that rounds: the work of those before it.
  std::vector<int64_t> work_before_;
  int64_t work_ = 0;
  std::vector<std::pair<Tensor, Tensor>> saturations_;
  /// The output and the input of each of the last few.
  std::vector<std::pair<Tensor, Tensor>> clips_;
};

/// Finds, for each selection of one run in turn, that of another run which does the same on nearly the same
/// values.
class SelectionMatcher {
 public:
  SelectionMatcher(const std::vector<LoggedSelection>& selections, const Tolerance& tolerance);

  /// Its place among the selections.
  std::optional<size_t> match(const Node& node, std::span<const Tensor> inputs);

 private:
  const std::vector<LoggedSelection>& selections_;
  Tolerance nearness_;
  /// By op and shapes, the last first.
  std::unordered_map<uint64_t, std::vector<size_t>> unmatched_;
};

}  // namespace graft
