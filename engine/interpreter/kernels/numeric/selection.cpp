#include <cstring>

#include "engine/base/error.h"
#include "engine/interpreter/kernels/numeric/operands.h"
#include "engine/interpreter/kernels/numeric/strided.h"
#include "engine/interpreter/kernels/numeric/table.h"

namespace graft::numeric {
namespace {

/// Calls `copy(tensor, index, position)` with the element chosen for each position of the result.
template <typename Copy>
void for_each_choice(const Tensor& condition, const Tensor& yes, const Tensor& no, const Dims& dims,
                     Copy copy) {
  const bool* holds = condition.values<bool>().data();
  Runs run(dims, {broadcast_strides(condition.dims(), dims.size()),
                  broadcast_strides(yes.dims(), dims.size()), broadcast_strides(no.dims(), dims.size())});
  while (run.next()) {
    for (int64_t i = 0; i < run.length(); ++i) {
      const int operand = holds[run.start(0) + i * run.step(0)] ? 1 : 2;
      copy(operand == 1 ? yes : no, run.start(operand) + i * run.step(operand), run.position() + i);
    }
  }
}

Tensor choose(const Tensor& condition, const Tensor& yes, const Tensor& no) {
  const Dims dims = broadcast_dims(condition.dims(), broadcast_dims(yes.dims(), no.dims()));
  if (condition.size() == 1) {
    const Tensor& chosen = condition.item<bool>() ? yes : no;
    if (chosen.dims() == dims) return chosen;
  }
  Tensor result = Tensor::uninitialized(yes.dtype(), dims);
  if (result.dtype() == DType::float32) {
    float* to = result.mutable_values<float>().data();
    const float* if_yes = yes.values<float>().data();
    const float* if_no = no.values<float>().data();
    for_each_choice(condition, yes, no, dims, [&](const Tensor& from, int64_t index, int64_t position) {
      to[position] = (&from == &yes ? if_yes : if_no)[index];
    });
  } else {
    for_each_choice(condition, yes, no, dims, [&](const Tensor& from, int64_t index, int64_t position) {
      copy_elements(from, index, result, position, 1);
    });
  }
  return result;
}

/// The condition is a scalar, a vector that chooses rows, or as large as the values.
Tensors select_rows_or_elements(const KernelCall& call) {
  Tensor condition = call.input(0);
  const Tensor& yes = call.input(1);
  expect_dims(call.input(2), yes.dims(), "the second choice");
  if (condition.rank() == 1 && yes.rank() > 1) {
    expect_dims(condition, {yes.dim(0)}, "the condition");
    condition = condition.reshaped(joined({yes.dim(0)}, Dims(yes.rank() - 1, 1)));
  } else if (condition.rank() > 0) {
    expect_dims(condition, yes.dims(), "the condition");
  }
  return {choose(condition, yes, call.input(2))};
}

Facts choices_shape(const ShapeCall& call) {
  const std::optional<Shape> choices = call.shape(1).merge(call.shape(2));
  if (!choices) fail("the choices have shapes {} and {}", to_string(call.shape(1)), to_string(call.shape(2)));
  const Shape& condition = call.shape(0);
  const bool picks_rows = condition.rank() == 1 && choices->rank() > 1;
  if (condition.rank() > 0 && !condition.is_compatible_with(picks_rows ? Shape{choices->dim(0)} : *choices))
    fail("a condition of shape {} does not fit {}", to_string(condition), to_string(*choices));
  return shaped(*choices);
}

Tensors select_broadcasting(const KernelCall& call) {
  return {choose(call.input(0), call.input(1), call.input(2))};
}

Facts broadcast_choices_shape(const ShapeCall& call) {
  const std::optional<Shape> choices = broadcast(call.shape(1), call.shape(2));
  const std::optional<Shape> result = choices ? broadcast(call.shape(0), *choices) : std::nullopt;
  if (!result) fail("the condition and the choices do not broadcast");
  return shaped(*result);
}

}  // namespace

std::vector<Kernel> selection_kernels() {
  return {
      {"Select", select_rows_or_elements, choices_shape, Kernel::ShortFloats::untouched},
      {"SelectV2", select_broadcasting, broadcast_choices_shape, Kernel::ShortFloats::untouched},
  };
}

}  // namespace graft::numeric
