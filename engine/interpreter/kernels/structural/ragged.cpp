#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/coordinates.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/rows.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/convert.h"
#include "engine/tensor/dispatch.h"

namespace graft::structural {
namespace {

/// The splits of each ragged dimension, outermost first.
using NestedSplits = std::vector<Dims>;

NestedSplits nested_splits(std::span<const Tensor> tensors, const Tensor& values) {
  if (tensors.empty()) fail("a ragged tensor needs row splits");
  NestedSplits nested(tensors.size());
  int64_t count = values.dim(0);
  for (size_t level = tensors.size(); level-- > 0;) {
    nested[level] = checked_splits(tensors[level], count);
    count = std::ssize(nested[level]) - 1;
  }
  return nested;
}

Dims splits_of_row_ids(const Tensor& row_ids, int64_t rows) {
  const Dims ids = to_integers(row_ids);
  if (!std::ranges::is_sorted(ids)) unsupported("row ids that are not sorted are not supported");
  Dims splits = zero_indices(add_dims(rows, 1));
  for (const int64_t row : ids) {
    if (row < 0 || row >= rows) fail("row {} is not in [0, {})", row, rows);
    ++splits[row + 1];
  }
  std::partial_sum(splits.begin(), splits.end(), splits.begin());
  return splits;
}

NestedSplits partitions_as_splits(const KernelCall& call) {
  const AttrValue::List& kinds = call.attr("row_partition_types").list();
  same_dim(std::ssize(kinds), std::ssize(call.inputs) - 3, "the numbers of partitions and of their types");
  Tensors splits;
  int64_t rows = unknown_dim;
  for (size_t i = 0; i < kinds.size(); ++i) {
    const Tensor& partition = call.input(3 + i);
    const std::string& kind = kinds[i].text();
    if (kind == "FIRST_DIM_SIZE" && i == 0) {
      rows = as_dim(to_integer(partition), "the first dimension");
    } else if (kind == "VALUE_ROWIDS" && i > 0) {
      splits.push_back(index_vector(DType::int64, splits_of_row_ids(partition, rows)));
      rows = partition.size();
    } else if (kind == "ROW_SPLITS" && partition.size() > 0) {
      splits.push_back(partition);
      rows = as_dim(to_integers(partition).back(), "a row split");
    } else {
      fail("partition {} cannot be {} of {}", i, kind, describe_type(partition));
    }
  }
  return nested_splits(splits, call.input(1));
}

Shapes ragged_to_tensor_rule(const ShapeCall& call) {
  expect_min_rank(call.shape(1), 1, "values");
  const AttrValue::List& kinds = call.attr("row_partition_types").list();
  const int64_t ragged_rank = std::ssize(kinds) - std::ranges::count(kinds, AttrValue("FIRST_DIM_SIZE"));
  Shape result;
  if (call.shape(1).has_rank())
    result = joined(Dims(ragged_rank + 1, unknown_dim), dims_from(call.shape(1).dims(), 1));
  // A scalar stands for an unknown rank.
  const auto sizes = call.shape(0).rank() > 0 ? known_vector(call.input(0), "shape") : std::nullopt;
  if (!sizes) return {result};
  Dims asked;
  for (const MaybeInteger& size : *sizes) asked.push_back(size == -1 ? unknown_dim : as_dim(size, "shape"));
  return {same_shape(asked, result, "the shapes asked for and given")};
}

Tensors ragged_to_tensor(const KernelCall& call) {
  const Tensor& values = call.input(1);
  const NestedSplits nested = partitions_as_splits(call);
  Dims dims{std::ssize(nested[0]) - 1};
  for (const Dims& splits : nested) dims.push_back(longest_row(splits));
  const Dims asked = call.input(0).rank() > 0 ? to_integers(call.input(0)) : Dims(dims.size(), -1);
  for (size_t axis = 0; axis < dims.size(); ++axis) dims[axis] = asked[axis] < 0 ? dims[axis] : asked[axis];
  const Dims slice = dims_from(values.dims(), 1);
  if (broadcast(call.input(2).dims(), slice) != Shape(slice)) {
    fail("a default of {} does not fit values of shape {}", describe_type(call.input(2)), to_string(slice));
  }
  Tensor dense = copy_of(broadcast_to(call.input(2), joined(dims, slice)));
  if (dense.size() == 0) return {dense};

  // Where each item of a level goes; -1 when it is cut off.
  Dims places(nested[0].size() - 1, -1);
  std::iota(places.begin(), places.begin() + std::min(dims[0], std::ssize(places)), 0);
  for (size_t level = 0; level < nested.size(); ++level) {
    Dims inner;
    for (size_t row = 0; row < places.size(); ++row) {
      for (int64_t i = 0; i < nested[level][row + 1] - nested[level][row]; ++i) {
        inner.push_back(places[row] >= 0 && i < dims[level + 1] ? places[row] * dims[level + 1] + i : -1);
      }
    }
    places = std::move(inner);
  }
  place_rows(values, places, dense);
  return {dense};
}

Shapes ragged_to_sparse_rule(const ShapeCall& call) {
  const Shape& values = call.inputs.back()->shape;
  expect_min_rank(values, 1, "values");
  const int64_t rank = add_dims(values.rank(), std::ssize(call.inputs) - 1);
  const int64_t count = values.has_rank() ? product(values.dims()) : unknown_dim;
  return {Dims{count, rank}, Dims{count}, Dims{rank}};
}

Tensors ragged_to_sparse(const KernelCall& call, const Shapes& results) {
  const Tensor& values = call.inputs.back();
  const NestedSplits nested = nested_splits(call.inputs.first(call.inputs.size() - 1), values);
  const Dims slice = dims_from(values.dims(), 1);
  Dims dense{std::ssize(nested[0]) - 1};
  for (const Dims& splits : nested) dense.push_back(longest_row(splits));
  Dims indices;
  Dims outer(dense.size());
  for (int64_t position = 0; position < values.size(); ++position) {
    int64_t item = position / product(slice);
    for (size_t level = nested.size(); level-- > 0;) {
      const auto row = std::ranges::upper_bound(nested[level], item) - 1;
      outer[level + 1] = item - *row;
      item = outer[level] = row - nested[level].begin();
    }
    indices.insert(indices.end(), outer.begin(), outer.end());
    append_coordinates(position % product(slice), slice, indices);
  }
  return {Tensor::of(results[0].dims(), indices), values.reshaped({values.size()}),
          index_vector(DType::int64, joined(dense, slice))};
}

Shapes ragged_gather_rule(const ShapeCall& call) {
  const int64_t ragged_rank = std::ssize(call.inputs) - 2;
  const Shape& values = call.shape(ragged_rank);
  const Shape& indices = call.shape(ragged_rank + 1);
  expect_min_rank(values, 1, "params_dense_values");
  Shapes results(*output_count(call.node) - 1, Shape::of_rank(1));
  if (indices.has_rank() && std::ssize(results) != indices.rank() - 1 + ragged_rank) {
    fail("OUTPUT_RAGGED_RANK does not fit indices of shape {}", to_string(indices));
  }
  results.push_back(values.has_rank() ? Shape(joined({unknown_dim}, dims_from(values.dims(), 1))) : Shape());
  return results;
}

Tensors ragged_gather(const KernelCall& call) {
  const size_t ragged_rank = call.inputs.size() - 2;
  const Tensor& indices = call.inputs.back();
  if (indices.rank() == 0) unsupported("a scalar index is not supported");
  const DType split_type = call.attr("Tsplits").dtype();
  Tensors outputs;
  for (int axis = 1; axis < indices.rank(); ++axis) {
    const int64_t rows = product(dims_between(indices.dims(), 0, axis));
    Dims splits = zero_indices(add_dims(rows, 1));
    for (int64_t row = 0; row <= rows; ++row) splits[row] = row * indices.dim(axis);
    outputs.push_back(index_vector(split_type, splits));
  }
  Dims chosen = to_integers(indices);
  for (const Dims& splits : nested_splits(call.inputs.first(ragged_rank), call.input(ragged_rank))) {
    Dims inner;
    Dims new_splits{0};
    for (const int64_t row : chosen) {
      if (row < 0 || row >= std::ssize(splits) - 1)
        fail("index {} is not in [0, {})", row, splits.size() - 1);
      for (int64_t item = splits[row]; item < splits[row + 1]; ++item) inner.push_back(item);
      new_splits.push_back(std::ssize(inner));
    }
    outputs.push_back(index_vector(split_type, new_splits));
    chosen = std::move(inner);
  }
  outputs.push_back(take_rows(call.input(ragged_rank), chosen));
  return outputs;
}

Shapes ragged_range_rule(const ShapeCall& call) {
  Shape rows = Shape::of_rank(1);
  for (const TensorFacts* input : call.inputs) {
    if (input->shape.rank() > 0) rows = same_shape(rows, input->shape, "the shapes of the bounds");
  }
  return {Dims{add_dims(rows.dim(0), 1)}, Shape::of_rank(1)};
}

template <typename T>
int64_t ragged_row_length(T start, T limit, T delta) {
  if (delta == 0) fail("delta must not be zero");
  if (delta > 0 ? limit <= start : limit >= start) return 0;
  // A long double holds every int64, so the integers' quotient rounds up correctly.
  using Real = std::conditional_t<std::is_integral_v<T>, long double, T>;
  const Real length =
      std::ceil((static_cast<Real>(limit) - static_cast<Real>(start)) / static_cast<Real>(delta));
  if (!(length < 0x1p62)) fail("the range from {} to {} is too long", start, limit);
  return static_cast<int64_t>(length);
}

Tensors ragged_range(const KernelCall& call) {
  int64_t rows = 1;
  for (const Tensor& input : call.inputs) rows = input.rank() > 0 ? input.size() : rows;
  return dispatch(Types<float, double, int32_t, int64_t>{}, call.input(0).dtype(), [&]<typename T>() {
    const auto bound = [&](int slot, int64_t row) {
      return call.input(slot).values<T>()[call.input(slot).rank() > 0 ? row : 0];
    };
    Dims splits{0};
    for (int64_t row = 0; row < rows; ++row) {
      splits.push_back(
          add_dims(splits.back(), ragged_row_length(bound(0, row), bound(1, row), bound(2, row))));
    }
    Tensor values = Tensor::uninitialized(dtype_of<T>, {splits.back()});
    const std::span<T> steps = values.mutable_values<T>();
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t i = splits[row]; i < splits[row + 1]; ++i) {
        steps[i] = i == splits[row] ? bound(0, row) : steps[i - 1] + bound(2, row);
      }
    }
    return Tensors{index_vector(call.attr("Tsplits").dtype(), splits), values};
  });
}

}  // namespace

Kernels ragged_kernels() {
  return {
      checked("RaggedTensorToTensor", ragged_to_tensor_rule, ragged_to_tensor),
      shaped("RaggedTensorToSparse", ragged_to_sparse_rule, ragged_to_sparse),
      checked("RaggedGather", ragged_gather_rule, ragged_gather),
      checked("RaggedRange", ragged_range_rule, ragged_range),
  };
}

}  // namespace graft::structural
