#include "engine/interpreter/kernels/numeric/reduction.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "engine/interpreter/kernels/numeric/complex_arithmetic.h"
#include "engine/interpreter/kernels/numeric/elementwise.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/tensor/complex.h"
#include "engine/tensor/convert.h"

namespace graft::numeric {
namespace {

template <typename T, typename Total, typename Combine>
void accumulate(const Tensor& x, Tensor& totals, Combine combine) {
  const T* elements = x.values<T>().data();
  Total* all_totals = totals.mutable_values<Total>().data();
  for (Runs run(x.dims(), {broadcast_strides(totals.dims(), x.rank())}); run.next();) {
    const T* from = elements + run.position();
    Total* __restrict to = all_totals + run.start(0);
    const int64_t length = run.length();
    if (run.step(0) == 0) {
      Total total = *to;
      for (int64_t i = 0; i < length; ++i) total = combine(total, Total(from[i]));
      *to = total;
    } else {
      for (int64_t i = 0; i < length; ++i) to[i] = combine(to[i], Total(from[i]));
    }
  }
}

/// Floats are summed as doubles, so that a long sum is as exact as TensorFlow's tree of partial sums.
Tensor precise_sum(const Tensor& x, const Dims& kept) {
  return dispatch(WideTypes{}, x.dtype(), [&]<typename T>() {
    using Total = std::conditional_t<std::is_integral_v<T>, T, double>;
    Tensor totals = Tensor::zeros(dtype_of<Total>, kept);
    accumulate<T, Total>(x, totals, plus);
    return totals;
  });
}

std::vector<bool> reduced_axes(const Tensor& axes, int rank) {
  std::vector<bool> reduced(rank);
  for (const int64_t axis : to_integers(axes)) {
    const int index = resolve_axis(axis, rank);
    if (reduced[index]) fail("axis {} is reduced twice", index);
    reduced[index] = true;
  }
  return reduced;
}

Dims reduced_dims(const Dims& dims, const std::vector<bool>& reduced, bool keep_dims) {
  Dims result;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (!reduced[axis] || keep_dims) result.push_back(reduced[axis] ? 1 : dims[axis]);
  }
  return result;
}

Facts reduced_shape(const ShapeCall& call) {
  const Shape& shape = call.shape(0);
  const Tensor& axes = call.input(1).value;
  const bool keep_dims = call.attr("keep_dims").boolean();
  if (!shape.has_rank()) return {};
  if (!axes.valid()) return shaped(keep_dims ? Shape::of_rank(shape.rank()) : Shape());
  return shaped(reduced_dims(shape.dims(), reduced_axes(axes, shape.rank()), keep_dims));
}

/// The product of a shape is known once all its elements are, or one of them is 0.
Facts product_facts(const ShapeCall& call) {
  Facts facts = reduced_shape(call);
  const std::optional<KnownElements> factors = known_elements(call.input(0));
  if (!factors || call.shape(0).rank() != 1 || call.input(1).value.size() != 1) return facts;
  const bool has_zero = std::ranges::count(*factors, std::optional<int64_t>(0)) > 0;
  int64_t product = 1;
  for (const std::optional<int64_t>& factor : *factors) {
    if (!factor && !has_zero) return facts;
    product = times(product, factor.value_or(0));
  }
  facts[0].elements = KnownElements{to_integer(cast(Tensor::scalar(product), call.attr("T").dtype()))};
  return facts;
}

using ReduceFunction = Tensor (*)(const Tensor& x, const Dims& kept);

Kernel reducer(const char* op, ReduceFunction function, Facts (*facts)(const ShapeCall&) = reduced_shape) {
  const auto compute = [function](const KernelCall& call) -> Tensors {
    const Tensor& x = call.input(0);
    const std::vector<bool> reduced = reduced_axes(call.input(1), x.rank());
    const Tensor result = function(x, reduced_dims(x.dims(), reduced, true));
    const Dims dims = reduced_dims(x.dims(), reduced, call.attr("keep_dims").boolean());
    return {cast(result, x.dtype()).reshaped(dims)};
  };
  return {op, compute, facts};
}

template <Reduction reduction>
Tensor reduce_any_type(const Tensor& x, const Dims& kept) {
  if (x.dims() == kept) return x;
  if (x.size() == 0) return filled(kept, identity_of(reduction, x.dtype()));
  return reduce(reduction, x.dtype() == DType::boolean ? cast(x, DType::int64) : widened(x), kept);
}

Tensor product_over(const Tensor& x, const Dims& kept) {
  if (!is_complex(x.dtype())) return reduce_any_type<Reduction::product>(x, kept);
  Tensor totals = filled(kept, cast_any(Tensor::scalar(1), x.dtype()));
  dispatch(ComplexTypes{}, x.dtype(), [&]<typename T>() { accumulate<T, T>(x, totals, times); });
  for (const Tensor& tensor : {x, totals}) refuse_complex_infinity(tensor);
  return totals;
}

Tensor mean_over(const Tensor& x, const Dims& kept) {
  if (x.dims() == kept) return x;
  if (x.size() == 0) return filled(kept, Tensor::scalar(is_floating(x.dtype()) ? std::nan("") : 0.0));
  const Tensor totals = precise_sum(widened(x), kept);
  return divide(totals, cast(Tensor::scalar(x.size() / totals.size()), totals.dtype()));
}

Tensor euclidean_norm(const Tensor& x, const Dims& kept) {
  const Tensor wide = widened(x);
  const Tensor squares = cast(precise_sum(multiply(wide, wide), kept), x.dtype());
  return map_elements<double>(cast(squares, DType::float64), [](double total) { return std::sqrt(total); });
}

Tensors half_sum_of_squares(const KernelCall& call) {
  const Tensor& x = call.input(0);
  const Tensor total = precise_sum(multiply(x, x), Dims(x.rank(), 1));
  return {cast(Tensor::scalar(total.item<double>() / 2), x.dtype())};
}

/// The first of the best elements. As in TensorFlow, nothing beats the finite bound, or loses to NaN.
template <typename T>
void find_extremes(const T* x, const AroundAxis& view, T bound, bool greatest, int64_t* found) {
  for (int64_t line = 0; line < view.outer * view.inner; ++line) {
    const T* first = x + line / view.inner * view.length * view.inner + line % view.inner;
    T best = bound;
    for (int64_t i = 0; i < view.length; ++i) {
      const T value = first[i * view.inner];
      if (greatest ? value > best : value < best) {
        best = value;
        found[line] = i;
      }
    }
  }
}

Dims without_axis(Dims dims, int axis) {
  dims.erase(dims.begin() + axis);
  return dims;
}

Tensors index_of_extreme(const KernelCall& call) {
  const bool greatest = call.node.is("ArgMax");
  const Tensor& input = call.input(0);
  const Tensor x = input.dtype() == DType::boolean ? cast(input, DType::int64) : widened(input);
  const int axis = resolve_axis(integer_scalar(call.input(1), "the axis"), x.rank());
  if (x.dim(axis) == 0) fail("axis {} of {} is empty", axis, describe_type(input));
  const DType declared = input.dtype() == DType::boolean ? DType::int64 : call.attr("T").dtype();
  const Tensor bound = cast(greatest ? lowest_of(declared) : highest_of(declared), x.dtype());
  Tensor found = Tensor::zeros(DType::int64, without_axis(x.dims(), axis));
  dispatch(WideTypes{}, x.dtype(), [&]<typename T>() {
    find_extremes(x.values<T>().data(), AroundAxis(x.dims(), axis), bound.item<T>(), greatest,
                  found.mutable_values<int64_t>().data());
  });
  return {cast(found, call.attr("output_type").dtype())};
}

Facts extreme_index_shape(const ShapeCall& call) {
  const Shape& shape = call.shape(0);
  const Tensor& axis = call.input(1).value;
  if (shape.rank() < 1) return {};
  if (!axis.valid()) return shaped(Shape::of_rank(shape.rank() - 1));
  return shaped(without_axis(shape.dims(), resolve_axis(to_integer(axis), shape.rank())));
}

}  // namespace

Tensor identity_of(Reduction reduction, DType dtype) {
  if (reduction == Reduction::sum) return Tensor::zeros(dtype, {});
  if (reduction == Reduction::product) return cast(Tensor::scalar(1), dtype);
  const bool least = reduction == Reduction::least;
  if (dtype == DType::boolean) return Tensor::scalar(least);
  if (!is_floating(dtype)) return least ? highest_of(dtype) : lowest_of(dtype);
  return cast(Tensor::scalar(least ? HUGE_VAL : -HUGE_VAL), dtype);
}

Tensor reduce(Reduction reduction, const Tensor& x, const Dims& kept) {
  if (reduction == Reduction::sum) return cast(precise_sum(x, kept), x.dtype());
  Tensor totals = filled(kept, identity_of(reduction, x.dtype()));
  dispatch(WideTypes{}, x.dtype(), [&]<typename T>() {
    if (reduction == Reduction::product) accumulate<T, T>(x, totals, times);
    if (reduction == Reduction::least) accumulate<T, T>(x, totals, smaller);
    if (reduction == Reduction::greatest) accumulate<T, T>(x, totals, larger);
  });
  return totals;
}

std::vector<Kernel> reduction_kernels() {
  return {
      reducer("Sum", reduce_any_type<Reduction::sum>),
      reducer("Prod", product_over, product_facts),
      reducer("Min", reduce_any_type<Reduction::least>),
      reducer("Max", reduce_any_type<Reduction::greatest>),
      reducer("All", reduce_any_type<Reduction::least>),
      reducer("Any", reduce_any_type<Reduction::greatest>),
      reducer("Mean", mean_over),
      reducer("EuclideanNorm", euclidean_norm),
      {"L2Loss", half_sum_of_squares, [](const ShapeCall&) { return shaped(Shape::scalar()); }},
      {"ArgMax", index_of_extreme, extreme_index_shape},
      {"ArgMin", index_of_extreme, extreme_index_shape},
  };
}

}  // namespace graft::numeric
