#include "engine/interpreter/kernels/numeric/segment.h"

#include <algorithm>
#include <cmath>

#include "engine/interpreter/kernels/numeric/elementwise.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/tensor/convert.h"

namespace graft::numeric {
namespace {

template <typename T>
void combine_row(Reduction reduction, const T* from, T* __restrict to, int64_t width) {
  if (reduction == Reduction::sum) {
    for (int64_t i = 0; i < width; ++i) to[i] = plus(to[i], from[i]);
    return;
  }
  T (*combine)(T, T) = times;
  if (reduction == Reduction::least) combine = smaller;
  if (reduction == Reduction::greatest) combine = larger;
  for (int64_t i = 0; i < width; ++i) to[i] = combine(to[i], from[i]);
}

bool is_extreme(Reduction reduction) {
  return reduction == Reduction::least || reduction == Reduction::greatest;
}

/// With the first `axes` axes as the rows.
Tensor as_rows(const Tensor& x, int axes) {
  return x.reshaped(
      {element_count(slice(x.dims(), 0, axes)), element_count(slice(x.dims(), axes, x.rank()))});
}

Dims segmented_dims(int64_t segments, const Dims& data, int axes) {
  return joined({segments}, slice(data, axes, static_cast<int>(data.size())));
}

int64_t segment_count(const Tensor& count) {
  if (to_integer(count) < 0) fail("num_segments must not be negative");
  return to_integer(count);
}

template <Reduction reduction>
Tensors unsorted_segments(const KernelCall& call) {
  const Tensor& data = call.input(0);
  const Tensor& ids = call.input(1);
  expect_least_rank(data, ids.rank(), "the data");
  expect_dims(ids, slice(data.dims(), 0, ids.rank()), "segment_ids");
  const Tensor rows = as_rows(widened(data), ids.rank());
  const DType dtype = call.attr("T").dtype();
  const Tensor start = reduction == Reduction::least      ? highest_of(dtype)
                       : reduction == Reduction::greatest ? lowest_of(dtype)
                                                          : identity_of(reduction, rows.dtype());
  Tensor totals = filled({segment_count(call.input(2)), rows.dim(1)}, cast(start, rows.dtype()));
  reduce_segments(reduction, rows, {}, to_integers(ids), totals);
  return {narrowed(totals, dtype).reshaped(segmented_dims(totals.dim(0), data.dims(), ids.rank()))};
}

Facts unsorted_segments_shape(const ShapeCall& call) {
  if (!call.shape(0).has_rank() || !call.shape(1).has_rank()) return {};
  if (!call.shape(1).is_compatible_with(slice(call.shape(0).dims(), 0, call.shape(1).rank())))
    fail("segment_ids of shape {} do not fit {}", to_string(call.shape(1)), to_string(call.shape(0)));
  return shaped(segmented_dims(known_dim(call.input(2)), call.shape(0).dims(), call.shape(1).rank()));
}

/// What the total of a sorted segment is divided by.
enum class Divisor { one, size, root_of_size };

/// The inputs of the sorted segment ops: data, [indices,] segment_ids[, num_segments].
struct SortedSegments {
  explicit SortedSegments(const KernelCall& call) {
    const bool sparse = call.inputs.size() > 2;
    const Tensor& id_tensor = call.input(sparse ? 2 : 1);
    expect_least_rank(call.input(0), 1, "the data");
    if (sparse) expect_rank(call.input(1), 1, "the indices");
    expect_dims(id_tensor, {call.input(sparse ? 1 : 0).dim(0)}, "segment_ids");
    if (sparse) rows = to_integers(call.input(1));
    ids = to_integers(id_tensor);
    if (!std::ranges::is_sorted(ids)) fail("segment_ids must be sorted");
    if (!ids.empty() && ids.front() < 0) fail("segment_ids must not be negative");
    count = call.inputs.size() > 3 ? segment_count(call.input(3))
            : ids.empty()          ? 0
                                   : plus(ids.back(), int64_t{1});
  }

  std::vector<int64_t> rows;
  std::vector<int64_t> ids;
  int64_t count;
};

/// A column with an entry for each segment; 1 for an empty one.
Tensor divisors_of(const SortedSegments& segments, Divisor divisor) {
  Tensor sizes = Tensor::zeros(DType::float64, {segments.count, 1});
  for (const int64_t id : segments.ids) ++sizes.mutable_values<double>()[id];
  return map_elements<double>(sizes, [divisor](double size) {
    return std::max(1.0, divisor == Divisor::size ? size : std::sqrt(size));
  });
}

Tensors reduce_sorted_segments(const KernelCall& call, Reduction reduction, Divisor divisor) {
  const SortedSegments segments(call);
  const DType dtype = call.input(0).dtype();
  const Tensor data = as_rows(widened(call.input(0)), 1);
  // An empty segment has 0 for its least and greatest element.
  const Tensor vacant = identity_of(is_extreme(reduction) ? Reduction::sum : reduction, data.dtype());
  Tensor totals = filled({segments.count, data.dim(1)}, vacant);
  if (is_extreme(reduction)) {
    for (int64_t row = 0; row < data.dim(0); ++row) {
      copy_elements(data, row * data.dim(1), totals, segments.ids[row] * data.dim(1), data.dim(1));
    }
  }
  reduce_segments(reduction, data, segments.rows, segments.ids, totals);
  if (divisor != Divisor::one) {
    totals = divide(widened(narrowed(totals, dtype)), cast(divisors_of(segments, divisor), totals.dtype()));
  }
  return {narrowed(totals, dtype).reshaped(segmented_dims(segments.count, call.input(0).dims(), 1))};
}

Facts sorted_segments_shape(const ShapeCall& call) {
  if (!call.shape(0).has_rank()) return {};
  const bool sparse = call.inputs.size() > 2;
  const Shape rows = sparse ? dims_at_rank(call.shape(1), 1) : Dims{call.shape(0).dim(0)};
  if (!rows.is_compatible_with(call.shape(sparse ? 2 : 1)))
    fail("segment_ids must have shape {}", to_string(rows));
  return shaped(segmented_dims(call.inputs.size() > 3 ? known_dim(call.input(3)) : unknown_dim,
                               call.shape(0).dims(), 1));
}

Kernel sorted_segments(const char* op, Reduction reduction, Divisor divisor = Divisor::one) {
  return {op, [=](const KernelCall& call) { return reduce_sorted_segments(call, reduction, divisor); },
          sorted_segments_shape};
}

Tensors sparse_times_dense(const KernelCall& call) {
  const Tensor& values = call.input(1);
  expect_rank(values, 1, "a_values");
  expect_dims(call.input(0), {values.size(), 2}, "a_indices");
  expect_dims(call.input(2), {2}, "a_shape");
  expect_rank(call.input(3), 2, "b");
  const Tensor b = call.attr("adjoint_b").boolean() ? permuted(call.input(3), {1, 0}) : call.input(3);
  const int row_axis = call.attr("adjoint_a").boolean() ? 1 : 0;
  const Dims shape = to_integers(call.input(2));
  if (shape[1 - row_axis] != b.dim(0))
    fail("cannot multiply {} by {}", to_string(shape), describe_type(call.input(3)));
  const std::vector<int64_t> indices = to_integers(call.input(0));
  const int64_t width = b.dim(1);
  Tensor out = Tensor::zeros(b.dtype(), {shape[row_axis], width});
  dispatch(Types<float, double, int32_t>{}, b.dtype(), [&]<typename T>() {
    for (int64_t entry = 0; entry < values.size(); ++entry) {
      const int64_t row = indices[2 * entry + row_axis];
      const int64_t k = indices[2 * entry + 1 - row_axis];
      if (row < 0 || row >= out.dim(0) || k < 0 || k >= b.dim(0))
        fail("index {} is outside {}", entry, to_string(shape));
      const T factor = values.values<T>()[entry];
      const T* from = b.values<T>().data() + k * width;
      T* __restrict to = out.mutable_values<T>().data() + row * width;
      for (int64_t i = 0; i < width; ++i) to[i] = plus(to[i], times(factor, from[i]));
    }
  });
  return {out};
}

Facts sparse_product_shape(const ShapeCall& call) {
  return shaped({known_dim(call.input(2), call.attr("adjoint_a").boolean() ? 1 : 0),
                 dims_at_rank(call.shape(3), 2)[call.attr("adjoint_b").boolean() ? 0 : 1]});
}

}  // namespace

void reduce_segments(Reduction reduction, const Tensor& data, std::span<const int64_t> rows,
                     std::span<const int64_t> segments, Tensor& totals) {
  if (is_extreme(reduction)) refuse_nan(data);
  const int64_t width = data.dim(1);
  dispatch(WideTypes{}, data.dtype(), [&]<typename T>() {
    const T* from = data.values<T>().data();
    T* to = totals.mutable_values<T>().data();
    for (int64_t i = 0; i < std::ssize(segments); ++i) {
      const int64_t row = rows.empty() ? i : rows[i];
      if (segments[i] < 0) continue;
      if (segments[i] >= totals.dim(0)) fail("segment {} is outside [0, {})", segments[i], totals.dim(0));
      if (row < 0 || row >= data.dim(0)) fail("index {} is outside [0, {})", row, data.dim(0));
      combine_row(reduction, from + row * width, to + segments[i] * width, width);
    }
  });
}

std::vector<Kernel> segment_kernels() {
  return {
      {"UnsortedSegmentSum", unsorted_segments<Reduction::sum>, unsorted_segments_shape},
      {"UnsortedSegmentProd", unsorted_segments<Reduction::product>, unsorted_segments_shape},
      {"UnsortedSegmentMin", unsorted_segments<Reduction::least>, unsorted_segments_shape},
      {"UnsortedSegmentMax", unsorted_segments<Reduction::greatest>, unsorted_segments_shape},
      sorted_segments("SegmentSum", Reduction::sum),
      sorted_segments("SegmentProd", Reduction::product),
      sorted_segments("SegmentMin", Reduction::least),
      sorted_segments("SegmentMax", Reduction::greatest),
      sorted_segments("SegmentMean", Reduction::sum, Divisor::size),
      sorted_segments("SparseSegmentSum", Reduction::sum),
      sorted_segments("SparseSegmentMean", Reduction::sum, Divisor::size),
      sorted_segments("SparseSegmentSqrtN", Reduction::sum, Divisor::root_of_size),
      sorted_segments("SparseSegmentSumWithNumSegments", Reduction::sum),
      sorted_segments("SparseSegmentMeanWithNumSegments", Reduction::sum, Divisor::size),
      sorted_segments("SparseSegmentSqrtNWithNumSegments", Reduction::sum, Divisor::root_of_size),
      {"SparseTensorDenseMatMul", sparse_times_dense, sparse_product_shape},
  };
}

}  // namespace graft::numeric
