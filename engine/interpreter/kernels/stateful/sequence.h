#pragma once

#include <memory>
#include <span>

#include "engine/tensor/tensor.h"

namespace graft::stateful {

/// Tensors by position, some perhaps not set. Copies share all but the path to what changed, so a loop
/// that fills a list does not take quadratic time, and positions never set take no memory.
class TensorSequence {
 public:
  int64_t size() const { return size_; }
  void resize(int64_t size);
  /// Invalid when not set. Both fail outside the size.
  Tensor at(int64_t index) const;
  void set(int64_t index, Tensor value);
  Tensors all() const;

 private:
  struct Branch;
  void check_index(int64_t index) const;

  std::shared_ptr<const Branch> root_;
  int height_ = 0;
  int64_t size_ = 0;
};

/// Fails when the two contradict each other.
Shape merged_element_shape(const Shape& a, const Shape& b);
/// Zeros, for an element that was never set. Fails unless the shape is fully known.
Tensor unset_element(DType dtype, const Shape& shape);

/// Along a new first axis. Invalid elements count as zeros.
Tensor stack_elements(const Tensors& elements, DType dtype, Shape element_shape);
/// Along their first axis, followed by their lengths. `row_shape` is an element's without that axis.
Tensors concat_elements(const Tensors& elements, DType dtype, Shape row_shape);
Tensors unstack_elements(const Tensor& tensor);
Tensors split_elements(const Tensor& tensor, const Tensor& lengths);

Shape without_first_axis(const Shape& shape);

}  // namespace graft::stateful
