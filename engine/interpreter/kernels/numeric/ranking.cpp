#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "engine/interpreter/kernels/numeric/elementwise.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/tensor/convert.h"

namespace graft::numeric {
namespace {

/// Integers in the same order as the elements, so that one sort serves every type.
Tensor order_keys(const Tensor& x) {
  refuse_nan(x);
  if (x.dtype() == DType::uint64) {
    return map_elements<uint64_t>(
        x, [](uint64_t value) { return static_cast<int64_t>(value ^ uint64_t{1} << 63); });
  }
  if (!is_floating(x.dtype())) return cast(x, DType::int64);
  return map_elements<double>(cast(x, DType::float64), [](double value) {
    const auto magnitude = std::bit_cast<int64_t>(std::fabs(value));
    return value < 0 ? -magnitude : magnitude;
  });
}

/// The positions of the k greatest keys; of equal keys, the earlier. Unsorted, they are in the order of the
/// heap that found them, as in TensorFlow.
void find_greatest(std::span<const int64_t> keys, int64_t k, bool sorted, std::vector<int64_t>& found) {
  const auto before = [&](int64_t a, int64_t b) { return keys[a] != keys[b] ? keys[a] > keys[b] : a < b; };
  const bool takes_all = k == std::ssize(keys);
  found.resize(takes_all ? k : k + 1);
  std::iota(found.begin(), found.end(), 0);
  if (!takes_all) {
    std::make_heap(found.begin(), found.end(), before);
    std::pop_heap(found.begin(), found.end(), before);
    found.pop_back();
    for (int64_t next = k + 1; next < std::ssize(keys); ++next) {
      if (!before(next, found.front())) continue;
      std::pop_heap(found.begin(), found.end(), before);
      found.back() = next;
      std::push_heap(found.begin(), found.end(), before);
    }
  }
  if (sorted || takes_all) std::sort(found.begin(), found.end(), before);
}

Dims with_last_dim(Dims dims, int64_t last) {
  dims.back() = last;
  return dims;
}

Tensors greatest_of_rows(const Tensor& x, int64_t k, bool sorted) {
  expect_least_rank(x, 1, "the input");
  const int64_t columns = x.dim(-1);
  if (k < 0 || k > columns) fail("cannot take {} elements from rows of {}", k, columns);
  const Tensor keys = order_keys(x);
  Tensor values = Tensor::uninitialized(x.dtype(), with_last_dim(x.dims(), k));
  Tensor indices = Tensor::uninitialized(DType::int64, values.dims());
  std::vector<int64_t> found;
  for (int64_t row = 0; row * k < values.size(); ++row) {
    find_greatest(keys.values<int64_t>().subspan(row * columns, columns), k, sorted, found);
    std::ranges::copy(found, &indices.mutable_values<int64_t>()[row * k]);
    for (int64_t i = 0; i < k; ++i) copy_elements(x, row * columns + found[i], values, row * k + i, 1);
  }
  return {values, indices};
}

/// InTopK has k as an attribute, the other ops as their last input.
int64_t k_of(const KernelCall& call) {
  return call.node.op->find_attr("k") != nullptr ? call.attr("k").integer()
                                                 : integer_scalar(call.inputs.back(), "k");
}

Tensors top_k(const KernelCall& call) {
  const Tensors found = greatest_of_rows(call.input(0), k_of(call), call.attr("sorted").boolean());
  return {found[0], cast(found[1], output_dtype(call.node, 1))};
}

Facts top_k_shapes(const ShapeCall& call) {
  if (call.shape(0).rank() < 1) return {};
  const int64_t k = known_dim(call.input(1));
  return Facts(2, {.shape = with_last_dim(call.shape(0).dims(), k)});
}

Tensors nth_element_of_rows(const KernelCall& call) {
  const Tensor& x = call.input(0);
  expect_least_rank(x, 1, "the input");
  const int64_t n = integer_scalar(call.input(1), "n");
  if (n < 0 || n >= x.dim(-1)) fail("rows of {} have no element {}", x.dim(-1), n);
  const int64_t k = call.attr("reverse").boolean() ? n + 1 : x.dim(-1) - n;
  const Tensor greatest = greatest_of_rows(x, k, true)[0];
  Tensor result = Tensor::uninitialized(x.dtype(), slice(x.dims(), 0, x.rank() - 1));
  for (int64_t row = 0; row < result.size(); ++row) copy_elements(greatest, row * k + k - 1, result, row, 1);
  return {result};
}

Facts nth_element_shape(const ShapeCall& call) {
  return shaped(slice(call.shape(0).dims(), 0, call.shape(0).rank() - 1));
}

/// False for a target out of range, and for a row in which a value that is not finite comes up.
bool is_among_greatest(std::span<const float> row, int64_t target, int64_t k) {
  if (target < 0 || target >= std::ssize(row) || !std::isfinite(row[target])) return false;
  int64_t greater = 0;
  for (const float prediction : row) {
    if (!std::isfinite(prediction)) return false;
    greater += prediction > row[target] ? 1 : 0;
  }
  return greater < k;
}

Tensors in_top_k(const KernelCall& call) {
  const Tensor& predictions = call.input(0);
  expect_rank(predictions, 2, "the predictions");
  expect_dims(call.input(1), {predictions.dim(0)}, "the targets");
  const std::vector<int64_t> targets = to_integers(call.input(1));
  const int64_t k = k_of(call);
  const int64_t classes = predictions.dim(1);
  Tensor result = Tensor::uninitialized(DType::boolean, call.input(1).dims());
  for (int64_t row = 0; row < result.size(); ++row) {
    result.mutable_values<bool>()[row] =
        is_among_greatest(predictions.values<float>().subspan(row * classes, classes), targets[row], k);
  }
  return {result};
}

Facts like_second_input(const ShapeCall& call) { return shaped(call.shape(1)); }

/// Integers are compared as floats, as the boundaries are. NaN lands in the last bucket.
Tensors bucketize(const KernelCall& call) {
  std::vector<double> boundaries;
  for (const AttrValue& boundary : call.attr("boundaries").list()) boundaries.push_back(boundary.real());
  if (!std::ranges::is_sorted(boundaries)) fail("the boundaries must be sorted");
  const Tensor& x = call.input(0);
  const Tensor values = cast(is_integer(x.dtype()) ? cast(x, DType::float32) : x, DType::float64);
  return {map_elements<double>(values, [&](double value) {
    return static_cast<int32_t>(std::ranges::upper_bound(boundaries, value) - boundaries.begin());
  })};
}

}  // namespace

std::vector<Kernel> ranking_kernels() {
  return {
      {"TopKV2", top_k, top_k_shapes},
      {"NthElement", nth_element_of_rows, nth_element_shape},
      {"InTopK", in_top_k, like_second_input},
      {"InTopKV2", in_top_k, like_second_input},
      {"Bucketize", bucketize, like_first_input},
  };
}

}  // namespace graft::numeric
