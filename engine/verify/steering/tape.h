#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "engine/graph/graph.h"

namespace graft {

/// What of the inputs a tensor was computed from, from least to most.
enum class Dependence { none, sizes, values };

/// Where the elements of a tensor were made.
struct Source {
  static constexpr int64_t fed = -1;
  static constexpr int64_t untraced = -2;

  Dependence dependence = Dependence::none;
  /// A step and its output, or `fed` and the place of an input.
  int64_t step = fed;
  size_t port = 0;
  /// Of the tensor's first element in that output, of which it may be a part.
  int64_t offset = 0;
};

/// One run of one node. See `StepObserver`.
struct TapedStep {
  /// Empty in the main graph.
  std::string_view function;
  NodeId id;
  std::shared_ptr<const Node> node;
  Tensors inputs;
  Tensors outputs;
  /// One for each input.
  std::vector<Source> sources{};
  /// Of the outputs.
  Dependence dependence = Dependence::none;

  bool varies(size_t slot) const { return sources[slot].dependence != Dependence::none; }
};

/// The steps of one run, in order. A tensor is traced by where it lies in memory, so calls, loops, reshapes
/// and lists of tensors, which only hand it on, need no steps.
class Tape {
 public:
  /// An input that is fixed, or left unfed, is invalid here.
  explicit Tape(Tensors inputs);

  void record(const std::string& function, const Graph& graph, NodeId id, std::span<const Tensor> inputs,
              std::span<const Tensor> outputs);

  /// For another run on the same inputs.
  void clear() { *this = Tape(inputs_); }

  const std::vector<TapedStep>& steps() const { return steps_; }
  /// Of the tensors that only the tape keeps alive.
  int64_t bytes() const { return bytes_; }
  /// Whether the run was too long to be kept whole.
  bool is_cut_short() const { return is_cut_short_; }

 private:
  struct Stretch {
    uintptr_t end;
    DType dtype;
    Source source;
  };

  Source source_of(const Tensor& tensor) const;
  void claim(const Tensor& tensor, const Source& source);

  Tensors inputs_;
  std::vector<TapedStep> steps_;
  std::set<std::string> functions_;
  /// By first address. They do not overlap.
  std::map<uintptr_t, Stretch> stretches_;
  /// For results that lie in another tensor's memory, yet depend on more than it does or have another type: a
  /// row of a table, a Bitcast.
  std::map<std::tuple<uintptr_t, uintptr_t, DType>, Source> picked_;
  std::unordered_set<uintptr_t> kept_;
  int64_t bytes_ = 0;
  bool is_cut_short_ = false;
};

}  // namespace graft
