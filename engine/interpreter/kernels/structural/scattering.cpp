#include <algorithm>
#include <type_traits>

#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/coordinates.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/convert.h"
#include "engine/tensor/dispatch.h"

namespace graft::structural {
namespace {

enum class Combination { add, subtract, least, greatest };

/// Integers wrap around.
template <typename T>
T combined(Combination how, T old, T update) {
  if (how == Combination::least) return std::min(old, update);
  if (how == Combination::greatest) return std::max(old, update);
  if constexpr (std::is_integral_v<T>) {
    T result = 0;
    if (how == Combination::add) __builtin_add_overflow(old, update, &result);
    if (how == Combination::subtract) __builtin_sub_overflow(old, update, &result);
    return result;
  } else {
    return how == Combination::add ? old + update : old - update;
  }
}

void check_scatter(const Shape& target, const Shape& indices, const Shape& updates) {
  expect_min_rank(target, 1, "the output");
  expect_min_rank(indices, 2, "indices");
  const int64_t depth = indices.dim(-1);
  if (depth < 0 || !target.has_rank()) return;
  if (depth == 0) fail("each index needs a coordinate");
  expect_min_rank(target, depth, "the output");
  const Dims slices =
      joined(dims_between(indices.dims(), 0, indices.rank() - 1), dims_from(target.dims(), depth));
  same_shape(updates, slices, "the shapes of the updates and of the indexed slices");
}

/// Which slice of `target` each update is for.
Dims scatter_positions(const Node& node, const Tensor& target, const Tensor& indices) {
  if (target.size() == 0 && indices.size() > 0)
    fail("cannot scatter into the empty {}", describe_type(target));
  return flat_positions(to_integers(indices), indices.size() / indices.dim(-1),
                        dims_between(target.dims(), 0, indices.dim(-1)), outside_policy(node));
}

Tensor scatter_combined(Combination how, Tensor target, const Dims& positions, const Tensor& updates) {
  if (positions.empty()) return target;
  if (target.dtype() == DType::boolean && how == Combination::add) {
    const Tensor counts = cast(target, DType::uint8);
    return cast(scatter_combined(Combination::greatest, counts, positions, cast(updates, DType::uint8)),
                DType::boolean);
  }
  const int64_t width = updates.size() / std::ssize(positions);
  dispatch(NumberTypes{}, target.dtype(), [&]<typename T>() {
    const std::span<T> values = target.mutable_values<T>();
    const T* update = updates.values<T>().data();
    for (const int64_t position : positions) {
      for (int64_t i = 0; position >= 0 && i < width; ++i) {
        values[position * width + i] = combined(how, values[position * width + i], update[i]);
      }
      update += width;
    }
  });
  return target;
}

Shape scatter_nd_rule(const ShapeCall& call) {
  expect_rank(call.shape(2), 1, "shape");
  Shape target = spelled_shape(call.input(2), "shape");
  check_scatter(target, call.shape(0), call.shape(1));
  return target;
}

Tensor scatter_nd(const KernelCall& call, const Dims& result) {
  const Tensor target = Tensor::zeros(call.input(1).dtype(), result);
  return scatter_combined(Combination::add, target, scatter_positions(call.node, target, call.input(0)),
                          call.input(1));
}

Shape tensor_scatter_rule(const ShapeCall& call) {
  check_scatter(call.shape(0), call.shape(1), call.shape(2));
  return call.shape(0);
}

Tensor tensor_scatter_update(const KernelCall& call, const Dims& /*result*/) {
  Tensor target = copy_of(call.input(0));
  place_rows(call.input(2), scatter_positions(call.node, target, call.input(1)), target);
  return target;
}

template <Combination how>
Tensor tensor_scatter(const KernelCall& call, const Dims& /*result*/) {
  return scatter_combined(how, copy_of(call.input(0)),
                          scatter_positions(call.node, call.input(0), call.input(1)), call.input(2));
}

/// The shape of the slice of `data` that each element of `selectors` stands for.
Shape selected_slice(const Shape& data, const Shape& selectors) {
  if (!data.has_rank() || !selectors.has_rank()) return {};
  expect_min_rank(data, selectors.rank(), "data");
  same_shape(dims_between(data.dims(), 0, selectors.rank()), selectors, "the leading dimensions");
  return dims_from(data.dims(), selectors.rank());
}

Shapes partition_rule(const ShapeCall& call) {
  return Shapes(*output_count(call.node),
                Shape::of_rank(1).concatenate(selected_slice(call.shape(0), call.shape(1))));
}

Tensors dynamic_partition(const KernelCall& call) {
  std::vector<Dims> members(*output_count(call.node));
  const Dims partitions = to_integers(call.input(1));
  for (int64_t row = 0; row < std::ssize(partitions); ++row) {
    const int64_t part = partitions[row];
    if (part < 0 || part >= std::ssize(members)) fail("partition {} is not in [0, {})", part, members.size());
    members[part].push_back(row);
  }
  const Dims slice = dims_from(call.input(0).dims(), call.input(1).rank());
  const Tensor rows = call.input(0).reshaped(joined({std::ssize(partitions)}, slice));
  Tensors parts;
  for (const Dims& chosen : members) parts.push_back(take_rows(rows, chosen));
  return parts;
}

Shapes stitch_rule(const ShapeCall& call) {
  const size_t count = call.inputs.size() / 2;
  if (count == 0) fail("there is nothing to stitch");
  Shape slice;
  for (size_t i = 0; i < count; ++i) {
    slice = same_shape(slice, selected_slice(call.shape(count + i), call.shape(i)), "the slices' shapes");
  }
  return {Shape::of_rank(1).concatenate(slice)};
}

Tensors dynamic_stitch(const KernelCall& call) {
  const size_t count = call.inputs.size() / 2;
  int64_t rows = 0;
  for (const Tensor& indices : call.inputs.first(count)) {
    for (const int32_t index : indices.values<int32_t>())
      rows = std::max(rows, as_dim(index, "an index") + 1);
  }
  const Dims slice = dims_from(call.input(count).dims(), call.input(0).rank());
  Tensor merged = Tensor::zeros(call.input(count).dtype(), joined({rows}, slice));
  for (size_t i = 0; i < count; ++i) place_rows(call.input(count + i), to_integers(call.input(i)), merged);
  return {merged};
}

Kernel computing(Kernel kernel) {
  kernel.short_floats = Kernel::ShortFloats::widened;
  return kernel;
}

}  // namespace

Kernels scattering_kernels() {
  return {
      computing(shaped("ScatterNd", scatter_nd_rule, scatter_nd)),
      shaped("TensorScatterUpdate", tensor_scatter_rule, tensor_scatter_update),
      computing(shaped("TensorScatterAdd", tensor_scatter_rule, tensor_scatter<Combination::add>)),
      computing(shaped("TensorScatterSub", tensor_scatter_rule, tensor_scatter<Combination::subtract>)),
      computing(shaped("TensorScatterMin", tensor_scatter_rule, tensor_scatter<Combination::least>)),
      computing(shaped("TensorScatterMax", tensor_scatter_rule, tensor_scatter<Combination::greatest>)),
      checked("DynamicPartition", partition_rule, dynamic_partition),
      checked("DynamicStitch", stitch_rule, dynamic_stitch),
      checked("ParallelDynamicStitch", stitch_rule, dynamic_stitch),
  };
}

}  // namespace graft::structural
