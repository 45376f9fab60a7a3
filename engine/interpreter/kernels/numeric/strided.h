#pragma once

#include <array>
#include <initializer_list>
#include <vector>

#include "engine/tensor/tensor.h"

namespace graft::numeric {

/// For each axis, how many elements lie between neighbours.
using Strides = std::vector<int64_t>;

/// Of a row-major tensor broadcast to `rank` axes: 0 along the axes where it repeats.
Strides broadcast_strides(const Dims& dims, size_t rank);
/// Fails when the two do not broadcast.
Dims broadcast_dims(const Dims& a, const Dims& b);

/// Visits an index space in row-major order, in the longest runs along which each of up to three operands
/// moves by a constant step:
///
///     for (Runs run(dims, {strides}); run.next();) {
///       for (int64_t i = 0; i < run.length(); ++i) to[run.position() + i] = from[run.start(0) + i *
///       run.step(0)];
///     }
class Runs {
 public:
  Runs(const Dims& dims, std::initializer_list<Strides> operands);

  bool next();
  /// Makes the run with this index the next one. Only before the first call of `next`.
  void skip_to(int64_t index);
  int64_t length() const { return innermost_.length; }
  /// How many indices came before this run.
  int64_t position() const { return position_; }
  int64_t start(int operand) const { return starts_[operand]; }
  int64_t step(int operand) const { return innermost_.steps[operand]; }

 private:
  using PerOperand = std::array<int64_t, 3>;
  struct Loop {
    int64_t length = 1;
    PerOperand steps{};
    int64_t index = 0;
  };

  std::vector<Loop> outer_;
  Loop innermost_;
  PerOperand starts_{};
  int64_t position_ = 0;
  int64_t size_;
};

/// A dense copy of a view of the tensor. The caller sees to it that the view stays inside.
Tensor strided_copy(const Tensor& tensor, const Dims& dims, const Strides& strides);
/// Axis i of the result is axis `order[i]` of the tensor.
Tensor permuted(const Tensor& tensor, const std::vector<int>& order);
/// With axis `from` moved to position `to`.
Tensor moved_axis(const Tensor& tensor, int from, int to);

}  // namespace graft::numeric
