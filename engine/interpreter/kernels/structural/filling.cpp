#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/complex.h"
#include "engine/tensor/convert.h"

namespace graft::structural {
namespace {

Shape fill_rule(const ShapeCall& call) {
  // Old graphs give the value as a vector of one.
  if (!call.shape(1).is_compatible_with(Dims{1})) expect_rank(call.shape(1), 0, "value");
  return spelled_shape(call.input(0), "dims");
}

Tensor fill(const KernelCall& call, const Dims& result) { return filled(result, call.input(1)); }

Tensor zeros_like(const KernelCall& call, const Dims& result) {
  return Tensor::zeros(call.input(0).dtype(), result);
}

Tensor ones_like(const KernelCall& call, const Dims& result) {
  return filled(result, cast_any(Tensor::scalar(true), call.input(0).dtype()));
}

/// Rounding a double after each step gives just what arithmetic in the narrower type gives.
double rounded_to(DType dtype, double value) {
  if (dtype == DType::float64) return value;
  const auto single = static_cast<float>(value);
  if (dtype == DType::float16) return static_cast<float>(Float16(single));
  return dtype == DType::bfloat16 ? static_cast<float>(BFloat16(single)) : single;
}

template <typename T>
void check_direction(T start, T limit, T delta) {
  if (delta == 0) fail("delta must not be zero");
  if (delta > 0 ? !(start <= limit) : !(start >= limit)) {
    fail("steps of {} do not lead from {} to {}", delta, start, limit);
  }
}

int64_t integer_range_length(int64_t start, int64_t limit, int64_t delta) {
  check_direction(start, limit, delta);
  const auto as_bits = [](int64_t value) { return static_cast<uint64_t>(value); };
  const uint64_t distance = delta > 0 ? as_bits(limit) - as_bits(start) : as_bits(start) - as_bits(limit);
  const uint64_t step = delta > 0 ? as_bits(delta) : -as_bits(delta);
  if (distance > std::numeric_limits<int64_t>::max()) unsupported("the range is too wide");
  return static_cast<int64_t>(distance / step + (distance % step != 0 ? 1 : 0));
}

int64_t real_range_length(DType dtype, double start, double limit, double delta) {
  check_direction(start, limit, delta);
  const double length = std::ceil(std::abs(rounded_to(dtype, rounded_to(dtype, limit - start) / delta)));
  if (!(length < 0x1p63)) fail("the range from {} to {} is too long", start, limit);
  return static_cast<int64_t>(length);
}

Shape range_rule(const ShapeCall& call) {
  const DType dtype = call.attr("Tidx").dtype();
  std::vector<double> reals;
  Dims integers;
  for (const TensorFacts* input : call.inputs) {
    // Old graphs give the bounds as vectors of one.
    if (!input->shape.is_compatible_with(Dims{1})) expect_rank(input->shape, 0, "each bound");
    if (is_floating(dtype)) {
      if (input->value.valid()) reals.push_back(to_doubles(input->value)[0]);
    } else if (const MaybeInteger bound = known_single(*input, "each bound")) {
      integers.push_back(*bound);
    }
  }
  if (integers.size() == 3) return Dims{integer_range_length(integers[0], integers[1], integers[2])};
  if (reals.size() == 3) return Dims{real_range_length(dtype, reals[0], reals[1], reals[2])};
  return Shape::of_rank(1);
}

/// start, start + step, ... in the arithmetic of a floating-point type.
Tensor real_steps(DType dtype, double start, double step, int64_t count) {
  Tensor steps = Tensor::uninitialized(DType::float64, {count});
  double index = 0;
  for (double& value : steps.mutable_values<double>()) {
    value = rounded_to(dtype, start + rounded_to(dtype, rounded_to(dtype, index++) * step));
  }
  return cast(steps, dtype);
}

Tensor range(const KernelCall& call, const Dims& result) {
  const DType dtype = call.input(0).dtype();
  if (is_floating(dtype)) {
    return real_steps(dtype, to_doubles(call.input(0))[0], to_doubles(call.input(2))[0], result[0]);
  }
  const int64_t start = to_integer(call.input(0));
  const int64_t delta = to_integer(call.input(2));
  Tensor steps = Tensor::uninitialized(DType::int64, result);
  int64_t index = 0;
  for (int64_t& value : steps.mutable_values<int64_t>()) value = start + index++ * delta;
  return cast(steps, dtype);
}

Shape lin_space_rule(const ShapeCall& call) {
  expect_rank(call.shape(0), 0, "start");
  expect_rank(call.shape(1), 0, "stop");
  const MaybeInteger count = known_scalar(call.input(2), "num");
  if (count && *count <= 0) fail("num must be positive, not {}", *count);
  return Dims{count.value_or(unknown_dim)};
}

Tensor lin_space(const KernelCall& call, const Dims& result) {
  if (result[0] == 1) return call.input(0).reshaped(result);
  const DType dtype = call.input(0).dtype();
  const double start = to_doubles(call.input(0))[0];
  const double distance = rounded_to(dtype, to_doubles(call.input(1))[0] - start);
  const double step = rounded_to(dtype, distance / rounded_to(dtype, static_cast<double>(result[0] - 1)));
  Tensor steps = real_steps(dtype, start, step, result[0]);
  copy_elements(call.input(0), 0, steps, 0, 1);
  copy_elements(call.input(1), 0, steps, result[0] - 1, 1);
  return steps;
}

int one_hot_axis(const Node& node, int rank) {
  const int64_t axis = node.attr("axis").integer();
  if (axis < -1) fail("axis must be -1 or more, not {}", axis);
  return resolve_axis(axis, rank + 1);
}

Shape one_hot_rule(const ShapeCall& call) {
  const int64_t depth = as_dim(known_scalar(call.input(1), "depth"), "depth");
  expect_rank(call.shape(2), 0, "on_value");
  expect_rank(call.shape(3), 0, "off_value");
  if (!call.shape(0).has_rank()) return {};
  Dims dims = call.shape(0).dims();
  dims.insert(dims.begin() + one_hot_axis(call.node, call.shape(0).rank()), depth);
  return dims;
}

Tensor one_hot(const KernelCall& call, const Dims& result) {
  Tensor output = filled(result, call.input(3));
  if (output.size() == 0) return output;
  const int axis = one_hot_axis(call.node, call.input(0).rank());
  const int64_t depth = result[axis];
  const int64_t inner = product(dims_from(result, axis + 1));
  const Dims indices = to_integers(call.input(0));
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    if (indices[i] < 0 || indices[i] >= depth) continue;
    copy_elements(call.input(2), 0, output, (i / inner * depth + indices[i]) * inner + i % inner, 1);
  }
  return output;
}

}  // namespace

Kernels filling_kernels() {
  return {
      carrying_elements(Moved::last, shaped("Fill", fill_rule, fill)),
      shaped("ZerosLike", shape_of_first, zeros_like),
      shaped("OnesLike", shape_of_first, ones_like),
      shaped("Range", range_rule, range),
      shaped("LinSpace", lin_space_rule, lin_space),
      shaped("OneHot", one_hot_rule, one_hot),
  };
}

}  // namespace graft::structural
