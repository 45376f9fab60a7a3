#include "engine/interpreter/kernels/stateful/sequence.h"

#include <array>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/tensor/convert.h"

namespace graft::stateful {
namespace {

constexpr int bits_per_level = 4;
constexpr int64_t branch_width = 1 << bits_per_level;
constexpr int64_t most_sequence_elements = int64_t{1} << 24;

size_t child_index(int64_t index, int level) { return (index >> (bits_per_level * level)) % branch_width; }

void check_sequence_size(int64_t size) {
  if (size < 0) fail("a list cannot have {} elements", size);
  if (size > most_sequence_elements) {
    unsupported("a list of {} elements is over the limit of {}", with_separators(size),
                with_separators(most_sequence_elements));
  }
}

}  // namespace

/// At level 0 the children are tensors; above it, branches.
struct TensorSequence::Branch {
  std::array<std::shared_ptr<const void>, branch_width> children;

  static std::shared_ptr<const Branch> with(const Branch* old, int level, int64_t index, Tensor value) {
    auto changed = old == nullptr ? std::make_shared<Branch>() : std::make_shared<Branch>(*old);
    std::shared_ptr<const void>& child = changed->children[child_index(index, level)];
    if (level == 0) {
      child = std::make_shared<Tensor>(std::move(value));
    } else {
      child = with(static_cast<const Branch*>(child.get()), level - 1, index, std::move(value));
    }
    return changed;
  }
};

void TensorSequence::resize(int64_t size) {
  check_sequence_size(size);
  for (; size_ > size; --size_) {
    if (at(size_ - 1).valid()) set(size_ - 1, {});
  }
  size_ = size;
  for (; size_ > branch_width << (bits_per_level * height_); ++height_)
    root_ = std::make_shared<Branch>(Branch{{root_}});
}

void TensorSequence::check_index(int64_t index) const {
  if (index < 0 || index >= size_) fail("there is no element {} among {}", index, size_);
}

Tensor TensorSequence::at(int64_t index) const {
  check_index(index);
  const void* child = root_.get();
  for (int level = height_; level >= 0 && child != nullptr; --level) {
    child = static_cast<const Branch*>(child)->children[child_index(index, level)].get();
  }
  return child == nullptr ? Tensor() : *static_cast<const Tensor*>(child);
}

void TensorSequence::set(int64_t index, Tensor value) {
  check_index(index);
  root_ = Branch::with(root_.get(), height_, index, std::move(value));
}

Tensors TensorSequence::all() const {
  Tensors elements;
  elements.reserve(size_);
  for (int64_t i = 0; i < size_; ++i) elements.push_back(at(i));
  return elements;
}

Shape merged_element_shape(const Shape& a, const Shape& b) {
  const std::optional<Shape> merged = a.merge(b);
  if (!merged) fail("the elements have shape {}, not {}", to_string(a), to_string(b));
  return *merged;
}

Tensor unset_element(DType dtype, const Shape& shape) {
  if (!shape.is_fully_known())
    fail("an element was never set, and its shape is only known as {}", to_string(shape));
  return Tensor::zeros(dtype, shape.dims());
}

Shape without_first_axis(const Shape& shape) {
  if (shape.rank() == 0) fail("a scalar has no first axis");
  return shape.has_rank() ? Shape(Dims(shape.dims().begin() + 1, shape.dims().end())) : Shape();
}

Tensor stack_elements(const Tensors& elements, DType dtype, Shape element_shape) {
  for (const Tensor& element : elements) {
    if (element.valid()) element_shape = merged_element_shape(element_shape, element.dims());
  }
  if (!element_shape.is_fully_known())
    fail("no element is set, and their shape is only known as {}", to_string(element_shape));
  Tensor stacked = Tensor::zeros(dtype, Shape{std::ssize(elements)}.concatenate(element_shape).dims());
  for (int64_t i = 0; i < std::ssize(elements); ++i) {
    if (elements[i].valid())
      copy_elements(elements[i], 0, stacked, i * elements[i].size(), elements[i].size());
  }
  return stacked;
}

Tensors concat_elements(const Tensors& elements, DType dtype, Shape row_shape) {
  std::vector<int64_t> lengths;
  int64_t total = 0;
  for (const Tensor& element : elements) {
    row_shape = merged_element_shape(row_shape, without_first_axis(element.dims()));
    if (__builtin_add_overflow(total, lengths.emplace_back(element.dim(0)), &total))
      fail("there are too many rows");
  }
  if (!row_shape.is_fully_known()) fail("there are no elements, and their shape is not fully known");
  Tensor joined = Tensor::uninitialized(dtype, Shape{total}.concatenate(row_shape).dims());
  int64_t filled = 0;
  for (const Tensor& element : elements) {
    copy_elements(element, 0, joined, filled, element.size());
    filled += element.size();
  }
  return {joined, Tensor::of({std::ssize(lengths)}, lengths)};
}

Tensors unstack_elements(const Tensor& tensor) {
  const Dims dims = without_first_axis(tensor.dims()).dims();
  check_sequence_size(tensor.dim(0));
  Tensors elements;
  for (int64_t i = 0; i < tensor.dim(0); ++i) elements.push_back(tensor.part(i * element_count(dims), dims));
  return elements;
}

Tensors split_elements(const Tensor& tensor, const Tensor& lengths) {
  if (lengths.rank() != 1) fail("the lengths must be a vector, not {}", describe_type(lengths));
  const Shape row_shape = without_first_axis(tensor.dims());
  Tensors elements;
  int64_t row = 0;
  for (const int64_t length : to_integers(lengths)) {
    if (length < 0 || length > tensor.dim(0) - row)
      fail("a length of {} does not fit {}", length, describe_type(tensor));
    elements.push_back(
        tensor.part(row * element_count(row_shape.dims()), Shape{length}.concatenate(row_shape).dims()));
    row += length;
  }
  if (row != tensor.dim(0)) fail("the lengths add up to {}, not {}", row, tensor.dim(0));
  return elements;
}

}  // namespace graft::stateful
