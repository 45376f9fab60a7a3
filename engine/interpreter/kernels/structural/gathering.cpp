#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/coordinates.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/convert.h"

namespace graft::structural {
namespace {

int gather_batch_rank(const Node& node, int indices_rank) {
  const int64_t given = node.is("GatherV2") ? node.attr("batch_dims").integer() : 0;
  if (given < -indices_rank || given > indices_rank) {
    fail("batch_dims is {}, but the indices have rank {}", given, indices_rank);
  }
  return static_cast<int>(given < 0 ? given + indices_rank : given);
}

Shape gather_rule(const ShapeCall& call) {
  const MaybeInteger given_axis = call.inputs.size() > 2 ? known_scalar(call.input(2), "axis") : 0;
  expect_min_rank(call.shape(0), 1, "params");
  if (!call.shape(0).has_rank() || !call.shape(1).has_rank()) return {};
  Dims params = call.shape(0).dims();
  const Dims& indices = call.shape(1).dims();
  const int batch_rank = gather_batch_rank(call.node, call.shape(1).rank());
  if (!given_axis) return Shape::of_rank(call.shape(0).rank() - 1 + call.shape(1).rank() - batch_rank);
  const int axis = resolve_axis(*given_axis, std::ssize(params));
  if (axis < batch_rank) fail("axis {} is one of the {} batch dimensions", axis, batch_rank);
  for (int i = 0; i < batch_rank; ++i) params[i] = same_dim(params[i], indices[i], "the batch dimensions");
  return joined(joined(dims_between(params, 0, axis), dims_from(indices, batch_rank)),
                dims_from(params, axis + 1));
}

Tensor gather(const KernelCall& call, const Dims& result) {
  const Tensor& params = call.input(0);
  Tensor output = Tensor::uninitialized(params.dtype(), result);
  if (output.size() == 0) return output;
  const int axis = call.inputs.size() > 2 ? resolve_axis(to_integer(call.input(2)), params.rank()) : 0;
  const int64_t choices = params.dim(axis);
  const Dims indices = to_integers(call.input(1));
  for (const int64_t index : indices) {
    if (index < 0 || index >= choices) fail("index {} is not in [0, {})", index, choices);
  }
  const int batch_rank = gather_batch_rank(call.node, call.input(1).rank());
  const int64_t tables = product(dims_between(params.dims(), 0, axis));
  const int64_t tables_per_batch = product(dims_between(params.dims(), batch_rank, axis));
  const int64_t picks = product(dims_from(call.input(1).dims(), batch_rank));
  const int64_t width = product(dims_from(params.dims(), axis + 1));
  for (int64_t table = 0; table < tables; ++table) {
    const std::span<const int64_t> rows = std::span(indices).subspan(table / tables_per_batch * picks, picks);
    copy_rows(params, table * choices * width, rows, width, output, table * picks * width);
  }
  return output;
}

Shape gather_nd_rule(const ShapeCall& call) {
  const Shape& params = call.shape(0);
  const Shape& indices = call.shape(1);
  expect_min_rank(params, 1, "params");
  expect_min_rank(indices, 1, "indices");
  const int64_t depth = indices.dim(-1);
  if (depth < 0 || !params.has_rank()) return {};
  expect_min_rank(params, depth, "params");
  return joined(dims_between(indices.dims(), 0, indices.rank() - 1), dims_from(params.dims(), depth));
}

Tensor gather_nd(const KernelCall& call, const Dims& result) {
  const Tensor& params = call.input(0);
  const Tensor& indices = call.input(1);
  const Outside outside = outside_policy(call.node);
  Tensor output = Tensor::zeros(params.dtype(), result);
  const int64_t count = product(dims_between(indices.dims(), 0, indices.rank() - 1));
  if (count == 0) return output;
  if (params.size() == 0) fail("cannot gather from the empty {}", describe_type(params));
  const Dims indexed = dims_between(params.dims(), 0, indices.dim(-1));
  copy_rows(params, 0, flat_positions(to_integers(indices), count, indexed, outside), output.size() / count,
            output, 0);
  return output;
}

Shapes where_rule(const ShapeCall& call) {
  expect_min_rank(call.shape(0), 1, "condition");
  return {Dims{unknown_dim, call.shape(0).rank()}};
}

Tensors where(const KernelCall& call) {
  const Tensor condition = cast(call.input(0), DType::boolean);
  const std::span<const bool> flags = condition.values<bool>();
  Dims coordinates;
  int64_t count = 0;
  for (int64_t position = 0; position < condition.size(); ++position) {
    if (!flags[position]) continue;
    append_coordinates(position, condition.dims(), coordinates);
    ++count;
  }
  return {Tensor::of<int64_t>({count, condition.rank()}, coordinates)};
}

}  // namespace

Kernels gathering_kernels() {
  return {
      carrying_elements(Moved::first, shaped("Gather", gather_rule, gather)),
      carrying_elements(Moved::first, shaped("GatherV2", gather_rule, gather)),
      shaped("GatherNd", gather_nd_rule, gather_nd),
      checked("Where", where_rule, where),
  };
}

}  // namespace graft::structural
