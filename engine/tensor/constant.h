#pragma once

#include <memory>
#include <string>

#include "engine/tensor/tensor.h"

namespace graft {

/// A tensor as a graph stores it. The stored values may be fewer than the shape holds, and the last then
/// repeats, so a few bytes can declare a huge tensor: only `tensor()` expands it.
class Constant {
 public:
  Constant(const Tensor& tensor);
  /// `leading` is flat; with no values at all, the constant is zeros.
  static Constant padded(Dims dims, Tensor leading);
  /// Of a type that graft carries but cannot read, as its serialized TensorProto.
  static Constant opaque(DType dtype, Dims dims, std::string encoded);

  DType dtype() const;
  const Dims& dims() const;
  int64_t size() const;
  /// Once expanded, saturating at the largest int64.
  int64_t byte_size() const;

  bool is_opaque() const;
  const std::string& encoded() const;
  /// The values as stored: flat, and perhaps fewer than `size()`.
  const Tensor& stored() const;
  /// All the values. Unsupported when opaque or over the size limit.
  Tensor tensor() const;
  /// Whether there are elements, and all have the same bits.
  bool is_uniform() const;

  /// Computed once. Both it and equality go by the values, however they are stored.
  uint64_t hash() const;
  bool operator==(const Constant& other) const;

 private:
  struct State;
  explicit Constant(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace graft
