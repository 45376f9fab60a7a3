#include <algorithm>
#include <set>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/coordinates.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/convert.h"

// These ops see each line along a tensor's last axis as a set.

namespace graft::structural {
namespace {

/// A dense or a sparse tensor.
struct SetOperand {
  /// The dimensions but for the last.
  Dims grid;
  /// Flat.
  Tensor values;
  /// For each value, the row-major position of its set in the grid.
  Dims owners{};
};

SetOperand dense_sets(const Tensor& tensor) {
  SetOperand sets{dims_between(tensor.dims(), 0, tensor.rank() - 1), tensor.reshaped({tensor.size()})};
  for (int64_t i = 0; i < tensor.size(); ++i) sets.owners.push_back(i / tensor.dim(-1));
  return sets;
}

SetOperand sparse_sets(const KernelCall& call, size_t first_slot) {
  const Tensor& values = call.input(first_slot + 1);
  const Dims dims = to_integers(call.input(first_slot + 2));
  Dims positions = flat_positions(to_integers(call.input(first_slot)), values.size(), dims, Outside::skip);
  const bool is_inside = std::ranges::count(positions, -1) == 0;
  const bool is_ordered = std::ranges::adjacent_find(positions, std::greater_equal()) == positions.end();
  if (call.attr("validate_indices").boolean() && !(is_inside && is_ordered)) {
    fail("the indices are repeated, out of order or outside the shape {}", to_string(dims));
  }
  if (!is_inside) unsupported("an index lies outside the dense shape {}", to_string(dims));
  for (int64_t& position : positions) position /= dims.back();
  if (!std::ranges::is_sorted(positions)) unsupported("the sets are out of order");
  return {dims_between(dims, 0, std::ssize(dims) - 1), values, positions};
}

/// Each value with the position of its set, sorted and without repeats.
template <typename T>
using Members = std::set<std::pair<int64_t, T>>;

template <typename T>
Members<T> members_of(const SetOperand& sets) {
  const Tensor values = cast(sets.values, dtype_of<T>);
  Members<T> members;
  for (size_t i = 0; i < sets.owners.size(); ++i) members.emplace(sets.owners[i], values.values<T>()[i]);
  return members;
}

template <typename T>
SetOperand combined_as(const std::string& operation, const SetOperand& left, const SetOperand& right) {
  const Members<T> a = members_of<T>(left);
  const Members<T> b = members_of<T>(right);
  Members<T> all = a;
  all.insert(b.begin(), b.end());
  Dims owners;
  std::vector<T> values;
  for (const auto& member : all) {
    const std::string_view place = !b.contains(member) ? "a-b" : !a.contains(member) ? "b-a" : "intersection";
    if (operation != "union" && operation != place) continue;
    owners.push_back(member.first);
    values.push_back(member.second);
  }
  return {left.grid, cast(Tensor::of({std::ssize(values)}, values), left.values.dtype()), owners};
}

SetOperand combined_sets(const std::string& operation, const SetOperand& a, const SetOperand& b) {
  if (operation != "a-b" && operation != "b-a" && operation != "intersection" && operation != "union") {
    fail("unknown set_operation {}", quoted_text(operation));
  }
  same_shape(a.grid, b.grid, "the operands' shapes before the last axis");
  return a.values.dtype() == DType::string ? combined_as<std::string>(operation, a, b)
                                           : combined_as<int64_t>(operation, a, b);
}

Tensors as_sparse_tensor(const SetOperand& sets) {
  Dims indices;
  int64_t largest = 0;
  for (size_t i = 0; i < sets.owners.size(); ++i) {
    const int64_t place = i > 0 && sets.owners[i] == sets.owners[i - 1] ? indices.back() + 1 : 0;
    append_coordinates(sets.owners[i], sets.grid, indices);
    indices.push_back(place);
    largest = std::max(largest, place + 1);
  }
  return {Tensor::of({sets.values.size(), std::ssize(sets.grid) + 1}, indices), sets.values,
          index_vector(DType::int64, joined(sets.grid, {largest}))};
}

/// The shape of the grid of sets in the operand that starts at this input.
Shape set_grid(const ShapeCall& call, size_t slot, bool is_sparse) {
  if (is_sparse) sparse_extent(call.shape(slot), call.shape(slot + 1), call.shape(slot + 2));
  const Shape shape = is_sparse ? spelled_shape(call.input(slot + 2), "the dense shape") : call.shape(slot);
  expect_min_rank(shape, 2, "a tensor of sets");
  return shape.has_rank() ? Shape(dims_between(shape.dims(), 0, shape.rank() - 1)) : shape;
}

template <bool first_is_sparse, bool second_is_sparse>
Kernel set_operation(const char* op) {
  static constexpr size_t second = first_is_sparse ? 3 : 1;
  const auto rule = [](const ShapeCall& call) -> Shapes {
    const Shape grid =
        same_shape(set_grid(call, 0, first_is_sparse), set_grid(call, second, second_is_sparse),
                   "the operands' shapes before the last axis");
    const int64_t rank = add_dims(grid.rank(), 1);
    return {Dims{unknown_dim, rank}, Shape::of_rank(1), Dims{rank}};
  };
  return checked(op, rule, [](const KernelCall& call) {
    return as_sparse_tensor(
        combined_sets(lowercase(call.attr("set_operation").text()),
                      first_is_sparse ? sparse_sets(call, 0) : dense_sets(call.input(0)),
                      second_is_sparse ? sparse_sets(call, second) : dense_sets(call.input(1))));
  });
}

Shape set_size_rule(const ShapeCall& call) { return set_grid(call, 0, true); }

Tensor set_size(const KernelCall& call, const Dims& result) {
  const SetOperand sets = sparse_sets(call, 0);
  Tensor sizes = Tensor::zeros(DType::int32, result);
  const SetOperand distinct = combined_sets("union", sets, sets);
  for (const int64_t owner : distinct.owners) ++sizes.mutable_values<int32_t>()[owner];
  return sizes;
}

}  // namespace

Kernels set_kernels() {
  return {
      set_operation<false, false>("DenseToDenseSetOperation"),
      set_operation<false, true>("DenseToSparseSetOperation"),
      set_operation<true, true>("SparseToSparseSetOperation"),
      shaped("SetSize", set_size_rule, set_size),
  };
}

}  // namespace graft::structural
