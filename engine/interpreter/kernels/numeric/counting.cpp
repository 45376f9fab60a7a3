#include <algorithm>
#include <map>
#include <utility>

#include "engine/interpreter/kernels/numeric/elementwise.h"
#include "engine/interpreter/kernels/numeric/segment.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/tensor/convert.h"

namespace graft::numeric {
namespace {

/// Counts the values into `dims`, whose last axis is the bins; value i goes to row `rows[i]`. Values beyond
/// the last bin are left out. The weights are the node's last input, and empty when each value counts once.
Tensors count_into_bins(const KernelCall& call, const Tensor& values, const std::vector<int64_t>& rows,
                        const Dims& dims) {
  const Tensor& weights = call.inputs.back();
  const AttrValue* binary_output = call.node.find_attr("binary_output");
  const bool binary = binary_output != nullptr && binary_output->boolean();
  if (weights.size() > 0) expect_dims(weights, values.dims(), "the weights");
  const Tensor one = widened(identity_of(Reduction::product, weights.dtype()));
  Tensor totals = Tensor::zeros(one.dtype(), {element_count(dims), 1});
  std::vector<int64_t> bins = to_integers(values);
  for (size_t i = 0; i < bins.size(); ++i) {
    if (bins[i] < 0) fail("the values to count must not be negative");
    if (dims.size() == 2 && (rows[i] < 0 || rows[i] >= dims[0]))
      fail("row {} is outside [0, {})", rows[i], dims[0]);
    bins[i] = bins[i] >= dims.back() ? -1 : bins[i] + (dims.size() == 2 ? rows[i] * dims[1] : 0);
  }
  const Dims column{values.size(), 1};
  const Tensor amounts =
      weights.size() == 0 || binary ? filled(column, one) : widened(weights).reshaped(column);
  reduce_segments(binary ? Reduction::greatest : Reduction::sum, amounts, {}, bins, totals);
  return {narrowed(totals, weights.dtype()).reshaped(dims)};
}

int64_t bin_count(const KernelCall& call) {
  const int64_t size = integer_scalar(call.input(call.inputs.size() - 2), "the size");
  if (size < 0) fail("the size must not be negative");
  return size;
}

int64_t known_bin_count(const ShapeCall& call) { return known_dim(call.input(call.inputs.size() - 2)); }

Tensors count_all(const KernelCall& call) {
  return count_into_bins(call, call.input(0), {}, {bin_count(call)});
}

Tensors count_dense(const KernelCall& call) {
  const Tensor& values = call.input(0);
  if (values.rank() < 2) return count_all(call);
  expect_rank(values, 2, "the input");
  std::vector<int64_t> rows(values.size());
  for (int64_t i = 0; i < values.size(); ++i) rows[i] = i / values.dim(1);
  return count_into_bins(call, values, rows, {values.dim(0), bin_count(call)});
}

Facts dense_count_shape(const ShapeCall& call) {
  const Shape& values = call.shape(0);
  if (!values.has_rank()) return {};
  return shaped(values.rank() < 2 ? Dims{known_bin_count(call)} : Dims{values.dim(0), known_bin_count(call)});
}

Tensors count_sparse(const KernelCall& call) {
  const Tensor& values = call.input(1);
  const Dims shape = to_integers(call.input(2));
  expect_rank(values, 1, "the values");
  expect_dims(call.input(0), {values.size(), std::ssize(shape)}, "the indices");
  if (shape.empty()) fail("dense_shape must not be empty");
  if (shape.size() == 1) return count_into_bins(call, values, {}, {bin_count(call)});
  const Tensor rows = strided_copy(call.input(0), values.dims(), {std::ssize(shape)});
  return count_into_bins(call, values, to_integers(rows), {shape[0], bin_count(call)});
}

Facts sparse_count_shape(const ShapeCall& call) {
  const int64_t rank = dims_at_rank(call.shape(2), 1)[0];
  if (rank == unknown_dim) return {};
  return shaped(rank == 1 ? Dims{known_bin_count(call)}
                          : Dims{known_dim(call.input(2)), known_bin_count(call)});
}

std::vector<int64_t> rows_of_ragged(const std::vector<int64_t>& splits, const Tensor& values) {
  if (splits.empty() || splits.front() != 0 || splits.back() != values.size() ||
      !std::ranges::is_sorted(splits)) {
    fail("the splits must rise from 0 to the number of values");
  }
  std::vector<int64_t> rows;
  for (int64_t row = 0; row + 1 < std::ssize(splits); ++row) rows.resize(splits[row + 1], row);
  return rows;
}

Tensors count_ragged(const KernelCall& call) {
  const std::vector<int64_t> splits = to_integers(call.input(0));
  const Tensor& values = call.input(1);
  return count_into_bins(call, values, rows_of_ragged(splits, values),
                         {std::ssize(splits) - 1, bin_count(call)});
}

/// Numbers the pairs of a row and a value that occur, in order. A negative limit is no limit.
std::map<std::pair<int64_t, int64_t>, int64_t> occupied_bins(const std::vector<int64_t>& values,
                                                             const std::vector<int64_t>& rows,
                                                             int64_t limit) {
  std::map<std::pair<int64_t, int64_t>, int64_t> bins;
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (values[i] < 0) fail("the values to count must not be negative");
    if (limit < 0 || values[i] < limit) bins[{rows[i], values[i]}] = 0;
  }
  int64_t place = 0;
  for (auto& bin : bins) bin.second = place++;
  return bins;
}

/// The result is a sparse tensor: indices, values and shape. The last dimension of `shape` is yet to be
/// found.
Tensors count_into_sparse(const KernelCall& call, const Tensor& input, const std::vector<int64_t>& rows,
                          Dims shape) {
  const std::vector<int64_t> values = to_integers(input);
  const int64_t limit = call.attr("maxlength").integer();
  const auto bins = occupied_bins(values, rows, limit);
  std::vector<int64_t> indices;
  int64_t length = std::max<int64_t>(1, call.attr("minlength").integer());
  for (const auto& [bin, place] : bins) {
    if (shape.size() == 2) indices.push_back(bin.first);
    indices.push_back(bin.second);
    length = std::max(length, plus(bin.second, int64_t{1}));
  }
  std::vector<int64_t> places;
  for (int64_t i = 0; i < input.size(); ++i) {
    const auto found = bins.find({rows[i], values[i]});
    places.push_back(found == bins.end() ? std::ssize(bins) : found->second);
  }
  shape.back() = limit < 0 ? length : limit;
  return {Tensor::of({std::ssize(bins), std::ssize(shape)}, indices),
          count_into_bins(call, Tensor::of(input.dims(), places), {}, {std::ssize(bins)})[0],
          Tensor::of({std::ssize(shape)}, shape)};
}

Tensors count_dense_into_sparse(const KernelCall& call) {
  const Tensor& input = call.input(0);
  if (input.rank() != 1) expect_rank(input, 2, "a tensor of values that is not a vector");
  std::vector<int64_t> rows(input.size());
  for (int64_t i = 0; i < input.size(); ++i) rows[i] = i / input.dim(-1);
  return count_into_sparse(call, input, rows, input.dims());
}

Tensors count_ragged_into_sparse(const KernelCall& call) {
  const std::vector<int64_t> splits = to_integers(call.input(0));
  if (splits.size() < 2) fail("the splits must describe at least one row");
  return count_into_sparse(call, call.input(1), rows_of_ragged(splits, call.input(1)),
                           {std::ssize(splits) - 1, 0});
}

Facts sparse_result_shapes(const ShapeCall& call) {
  const int64_t rank = call.shape(0).has_rank() ? call.shape(0).rank() : unknown_dim;
  return {{.shape = Dims{unknown_dim, rank}}, {.shape = Dims{unknown_dim}}, {.shape = Dims{rank}}};
}

}  // namespace

std::vector<Kernel> counting_kernels() {
  return {
      {"Bincount", count_all, [](const ShapeCall& call) { return shaped({known_bin_count(call)}); }},
      {"DenseBincount", count_dense, dense_count_shape},
      {"DenseCountSparseOutput", count_dense_into_sparse, sparse_result_shapes},
      {"RaggedCountSparseOutput", count_ragged_into_sparse,
       [](const ShapeCall& /*call*/) {
         return Facts{{.shape = Dims{unknown_dim, 2}}, {.shape = Dims{unknown_dim}}, {.shape = Dims{2}}};
       }},
      {"SparseBincount", count_sparse, sparse_count_shape},
      {"RaggedBincount", count_ragged,
       [](const ShapeCall& call) { return shaped({unknown_dim, known_bin_count(call)}); }},
  };
}

}  // namespace graft::numeric
