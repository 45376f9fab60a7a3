#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/complex.h"
#include "engine/tensor/convert.h"
#include "engine/tensor/dispatch.h"

namespace graft::structural {
namespace {

using RowKeys = std::vector<std::optional<std::string>>;

/// Zeros of either sign become the same bits.
Tensor comparable(const Tensor& tensor) {
  if (is_complex(tensor.dtype())) {
    unsupported("type {} is not supported", to_string(tensor.dtype()));
  }
  if (!is_floating(tensor.dtype())) return tensor;
  std::vector<double> values = to_doubles(tensor);
  for (double& value : values) value = value == 0 ? 0 : value;
  return Tensor::of(tensor.dims(), values);
}

std::optional<std::string> row_key(const Tensor& row) {
  if (row.dtype() == DType::string) {
    std::string key;
    for (const std::string& text : row.values<std::string>()) key += fmt::format("{}:{}", text.size(), text);
    return key;
  }
  const auto is_nan = [](double value) { return std::isnan(value); };
  if (row.dtype() == DType::float64 && std::ranges::any_of(row.values<double>(), is_nan)) return std::nullopt;
  return std::string(row.bytes());
}

/// Equal for slices along the first axis that are equal. One that holds a NaN equals none, and has no key.
RowKeys row_keys(const Tensor& tensor) {
  if (tensor.size() == 0 && tensor.dim(0) > 0) unsupported("comparing empty slices is not supported");
  const Tensor rows = comparable(tensor);
  RowKeys keys(rows.dim(0));
  const int64_t width = keys.empty() ? 0 : rows.size() / rows.dim(0);
  for (int64_t i = 0; i < rows.dim(0); ++i) keys[i] = row_key(rows.part(i * width, {width}));
  return keys;
}

Shapes unique_rule(const ShapeCall& call) {
  const auto axes = call.inputs.size() > 1 ? known_vector(call.input(1), "axis") : MaybeIntegers();
  if (axes && axes->size() > 1) fail("axis may name one axis, not {}", axes->size());
  const std::optional<Dims> given = all_known(axes);
  Shapes results{Shape(), Shape::of_rank(1), Shape::of_rank(1)};
  if (given && (given->empty() || call.shape(0).has_rank())) {
    Dims dims = given->empty() ? with_rank(call.shape(0), 1, "x") : call.shape(0).dims();
    int64_t& dim = dims[given->empty() ? 0 : resolve_axis(given->front(), std::ssize(dims))];
    results[1] = Dims{std::exchange(dim, unknown_dim)};
    results[0] = dims;
  }
  results.resize(*output_count(call.node));
  return results;
}

Tensors unique(const KernelCall& call) {
  const bool has_axis = call.inputs.size() > 1 && call.input(1).size() > 0;
  Dims swap(call.input(0).rank());
  std::iota(swap.begin(), swap.end(), 0);
  if (has_axis) std::swap(swap[0], swap[resolve_axis(to_integer(call.input(1)), std::ssize(swap))]);
  const Tensor rows = transposed(call.input(0), swap);

  std::unordered_map<std::string, int64_t> seen;
  Dims firsts;
  Dims groups;
  Dims counts;
  for (const std::optional<std::string>& key : row_keys(rows)) {
    const int64_t group = key ? seen.try_emplace(*key, std::ssize(firsts)).first->second : std::ssize(firsts);
    if (group == std::ssize(firsts)) {
      firsts.push_back(std::ssize(groups));
      counts.push_back(0);
    }
    groups.push_back(group);
    ++counts[group];
  }
  const DType index_type = call.attr("out_idx").dtype();
  Tensors results{transposed(take_rows(rows, firsts), swap), index_vector(index_type, groups),
                  index_vector(index_type, counts)};
  results.resize(*output_count(call.node));
  return results;
}

Shapes list_diff_rule(const ShapeCall& call) {
  expect_rank(call.shape(0), 1, "x");
  expect_rank(call.shape(1), 1, "y");
  return Shapes(2, Shape::of_rank(1));
}

Tensors list_diff(const KernelCall& call) {
  std::unordered_set<std::string> removed;
  for (const std::optional<std::string>& key : row_keys(call.input(1))) {
    if (key) removed.insert(*key);
  }
  const RowKeys keys = row_keys(call.input(0));
  Dims kept;
  for (int64_t i = 0; i < std::ssize(keys); ++i) {
    if (!keys[i] || !removed.contains(*keys[i])) kept.push_back(i);
  }
  return {take_rows(call.input(0), kept), index_vector(call.attr("out_idx").dtype(), kept)};
}

Shape bound_rule(const ShapeCall& call) {
  Dims dims = with_rank(call.shape(1), 2, "values");
  dims[0] = same_dim(with_rank(call.shape(0), 2, "sorted_inputs")[0], dims[0], "the batch sizes");
  return dims;
}

Tensor search_sorted(const KernelCall& call, const Dims& result) {
  const DType given = call.input(0).dtype();
  const DType wide = is_floating(given) ? DType::float64 : is_unsigned(given) ? DType::uint64 : DType::int64;
  const Tensor sorted = cast(call.input(0), wide);
  const Tensor values = cast(call.input(1), wide);
  const bool is_lower = call.node.is("LowerBound");
  Dims places;
  dispatch(Types<double, int64_t, uint64_t>{}, wide, [&]<typename T>() {
    for (const T value : values.values<T>()) {
      const auto row = sorted.values<T>().subspan(places.size() / result[1] * sorted.dim(1), sorted.dim(1));
      const auto is_before = [&](T other) { return is_lower ? other < value : !(value < other); };
      places.push_back(std::ranges::partition_point(row, is_before) - row.begin());
    }
  });
  return index_tensor(call.attr("out_type").dtype(), result, places);
}

}  // namespace

Kernels searching_kernels() {
  return {
      checked("Unique", unique_rule, unique),           checked("UniqueV2", unique_rule, unique),
      checked("UniqueWithCounts", unique_rule, unique), checked("UniqueWithCountsV2", unique_rule, unique),
      checked("ListDiff", list_diff_rule, list_diff),   shaped("LowerBound", bound_rule, search_sorted),
      shaped("UpperBound", bound_rule, search_sorted),
  };
}

}  // namespace graft::structural
