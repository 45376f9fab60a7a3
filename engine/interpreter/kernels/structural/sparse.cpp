#include <algorithm>
#include <numeric>

#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/coordinates.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/convert.h"

namespace graft::structural {
namespace {

Dims first_sparse_extent(const ShapeCall& call) {
  return sparse_extent(call.shape(0), call.shape(1), call.shape(2));
}

Shape sparse_to_dense_rule(const ShapeCall& call) {
  expect_rank(call.shape(3), 0, "default_value");
  const int64_t rank = with_rank(call.shape(1), 1, "output_shape")[0];
  if (call.shape(0).has_rank()) {
    Dims extent = call.shape(0).dims();
    if (extent.size() > 2) expect_rank(extent, 2, "sparse_indices");
    extent.resize(2, 1);
    same_dim(extent[1], rank, "the ranks of the indices and the output");
    if (call.shape(2).rank() > 0)
      same_shape(call.shape(2), Dims{extent[0]}, "the numbers of values and indices");
  }
  return spelled_shape(call.input(1), "output_shape");
}

Tensor sparse_to_dense(const KernelCall& call, const Dims& result) {
  const Tensor& indices = call.input(0);
  const Tensor& values = call.input(2);
  const Dims positions =
      flat_positions(to_integers(indices), indices.rank() > 0 ? indices.dim(0) : 1, result);
  if (call.attr("validate_indices").boolean() &&
      std::ranges::adjacent_find(positions, std::greater_equal()) != positions.end()) {
    fail("the indices are repeated or out of order");
  }
  Tensor dense = filled(result, call.input(3));
  for (int64_t i = 0; i < std::ssize(positions); ++i) {
    copy_elements(values, values.rank() > 0 ? i : 0, dense, positions[i], 1);
  }
  return dense;
}

Shapes sparse_reshape_rule(const ShapeCall& call) {
  const int64_t count = sparse_extent(call.shape(0), Shape(), call.shape(1))[0];
  const int64_t rank = with_rank(call.shape(2), 1, "new_shape")[0];
  return {Dims{count, rank}, Dims{rank}};
}

Tensors sparse_reshape(const KernelCall& call) {
  const Dims from = to_integers(call.input(1));
  Dims to = to_integers(call.input(2));
  if (const auto open = std::ranges::find(to, -1); open != to.end()) {
    *open = 1;
    *open = divide_dim(element_count(from), element_count(to), "the dense size");
  }
  if (element_count(to) != element_count(from))
    fail("cannot reshape {} to {}", to_string(from), to_string(to));
  if (from == to) return {call.input(0), call.input(1)};
  const int64_t count = call.input(0).dim(0);
  Dims coordinates;
  for (const int64_t position : flat_positions(to_integers(call.input(0)), count, from, Outside::skip)) {
    if (position < 0) unsupported("an index lies outside the dense shape {}", to_string(from));
    append_coordinates(position, to, coordinates);
  }
  return {Tensor::of({count, std::ssize(to)}, coordinates), index_vector(DType::int64, to)};
}

Shapes fill_empty_rows_rule(const ShapeCall& call) {
  const Dims extent = first_sparse_extent(call);
  expect_rank(call.shape(3), 0, "default_value");
  if (extent[1] == 0) fail("a sparse scalar has no rows");
  const std::optional<MaybeIntegers> dense = known_elements(call.input(2));
  const int64_t rows = dense ? as_dim(dense->front(), "the number of rows") : unknown_dim;
  return {Dims{unknown_dim, extent[1]}, Shape::of_rank(1), Dims{rows}, Dims{extent[0]}};
}

Tensors fill_empty_rows(const KernelCall& call) {
  const Tensor& indices = call.input(0);
  const int64_t rank = indices.dim(1);
  const int64_t rows = call.input(2).values<int64_t>()[0];
  Dims next = zero_indices(add_dims(rows, 1));
  Tensor is_empty = filled({rows}, Tensor::scalar(true));
  const Dims row_of = to_integers(sliced(indices, {0, 0}, {indices.dim(0), 1}));

  for (const int64_t row : row_of) {
    if (row < 0 || row >= rows) fail("row {} is not in [0, {})", row, rows);
    is_empty.mutable_values<bool>()[row] = false;
    ++next[row + 1];
  }
  for (int64_t row = 0; row < rows; ++row) next[row + 1] = next[row] + std::max<int64_t>(next[row + 1], 1);

  Tensor new_indices = Tensor::zeros(DType::int64, {next[rows], rank});
  Tensor new_values = filled({next[rows]}, call.input(3));
  for (int64_t row = 0; row < rows; ++row) new_indices.mutable_values<int64_t>()[next[row] * rank] = row;
  Dims places;
  for (int64_t i = 0; i < std::ssize(row_of); ++i) {
    places.push_back(next[row_of[i]]++);
    copy_elements(indices, i * rank, new_indices, places[i] * rank, rank);
    copy_elements(call.input(1), i, new_values, places[i], 1);
  }
  return {new_indices, new_values, is_empty, index_vector(DType::int64, places)};
}

Shapes sparse_slice_rule(const ShapeCall& call) {
  Shape vector = Dims{first_sparse_extent(call)[1]};
  for (const int slot : {3, 4})
    vector = same_shape(vector, call.shape(slot), "the lengths of shape and slice");
  return {Dims{unknown_dim, vector.dim(0)}, Shape::of_rank(1), vector};
}

Tensors sparse_slice(const KernelCall& call) {
  const Dims indices = to_integers(call.input(0));
  const Dims start = to_integers(call.input(3));
  const Dims size = to_integers(call.input(4));
  Dims dense = to_integers(call.input(2));
  const size_t rank = dense.size();
  for (size_t axis = 0; axis < rank; ++axis) {
    if (start[axis] < 0 || size[axis] < 0) unsupported("a negative start or size is not supported");
    dense[axis] = std::clamp<int64_t>(as_dim(dense[axis], "shape") - start[axis], 0, size[axis]);
  }
  Dims kept;
  Dims shifted;
  for (int64_t entry = 0; entry < call.input(0).dim(0); ++entry) {
    const int64_t* index = indices.data() + entry * rank;
    size_t axis = 0;
    while (axis < rank && index[axis] >= start[axis] && index[axis] - start[axis] < size[axis]) ++axis;
    if (axis < rank) continue;
    kept.push_back(entry);
    for (axis = 0; axis < rank; ++axis) shifted.push_back(index[axis] - start[axis]);
  }
  return {Tensor::of({std::ssize(kept), std::ssize(dense)}, shifted), take_rows(call.input(1), kept),
          index_vector(DType::int64, dense)};
}

Tensors in_row_major_order(const Tensor& indices, const Tensor& values) {
  const auto index = [&, rank = indices.dim(1)](int64_t entry) {
    return indices.values<int64_t>().subspan(entry * rank, rank);
  };
  const auto precedes = [&](int64_t a, int64_t b) {
    return std::ranges::lexicographical_compare(index(a), index(b));
  };
  Dims order(indices.dim(0));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, precedes);
  for (size_t i = 1; i < order.size(); ++i) {
    if (!precedes(order[i - 1], order[i])) unsupported("the order of repeated indices is not defined");
  }
  return {take_rows(indices, order), take_rows(values, order)};
}

Shapes sparse_reorder_rule(const ShapeCall& call) {
  const Dims extent = first_sparse_extent(call);
  return {extent, Dims{extent[0]}};
}

Tensors sparse_reorder(const KernelCall& call) { return in_row_major_order(call.input(0), call.input(1)); }

Shapes sparse_concat_rule(const ShapeCall& call) {
  const size_t parts = call.inputs.size() / 3;
  if (parts == 0) fail("there is nothing to join");
  Dims total{0, unknown_dim};
  for (size_t i = 0; i < parts; ++i) {
    const Dims extent = sparse_extent(call.shape(i), call.shape(parts + i), call.shape(2 * parts + i));
    total = {add_dims(total[0], extent[0]), same_dim(total[1], extent[1], "the inputs' ranks")};
  }
  return {total, Dims{total[0]}, Dims{total[1]}};
}

Tensors sparse_concat(const KernelCall& call, const Shapes& results) {
  const size_t parts = call.inputs.size() / 3;
  Dims dense = to_integers(call.input(2 * parts));
  const int axis = resolve_axis(call.attr("concat_dim").integer(), std::ssize(dense));
  dense[axis] = 0;
  Dims indices;
  Tensor values = Tensor::uninitialized(call.input(parts).dtype(), results[1].dims());
  for (size_t part = 0; part < parts; ++part) {
    Dims own = to_integers(call.input(2 * parts + part));
    const int64_t offset = dense[axis];
    own[axis] = dense[axis] = add_dims(offset, as_dim(own[axis], "shape"));
    if (own != dense) fail("the inputs' shapes differ off axis {}", axis);
    const Tensor& own_values = call.input(parts + part);
    copy_elements(own_values, 0, values, std::ssize(indices) / std::ssize(dense), own_values.size());
    for (const int64_t index : call.input(part).values<int64_t>()) {
      const bool is_shifted = std::ssize(indices) % std::ssize(dense) == axis;
      if (index < 0) unsupported("a negative index is not supported");
      indices.push_back(is_shifted ? add_dims(index, offset) : index);
    }
  }
  Tensors outputs = in_row_major_order(Tensor::of(results[0].dims(), indices), values);
  outputs.push_back(index_vector(DType::int64, dense));
  return outputs;
}

}  // namespace

Kernels sparse_kernels() {
  return {
      shaped("SparseToDense", sparse_to_dense_rule, sparse_to_dense),
      checked("SparseReshape", sparse_reshape_rule, sparse_reshape),
      checked("SparseFillEmptyRows", fill_empty_rows_rule, fill_empty_rows),
      checked("SparseSlice", sparse_slice_rule, sparse_slice),
      checked("SparseReorder", sparse_reorder_rule, sparse_reorder),
      shaped("SparseConcat", sparse_concat_rule, sparse_concat),
  };
}

}  // namespace graft::structural
