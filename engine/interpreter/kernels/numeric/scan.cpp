#include <algorithm>
#include <cmath>

#include "engine/interpreter/kernels/numeric/arithmetic.h"
#include "engine/interpreter/kernels/numeric/operands.h"
#include "engine/interpreter/kernels/numeric/table.h"

namespace graft::numeric {
namespace {

constexpr auto log_of_sum_of_exponentials = []<typename T>(T a, T b) {
  const T high = larger(a, b);
  return std::isinf(high) ? high : high + std::log1p(std::exp(smaller(a, b) - high));
};

template <typename T>
Tensor scan(const KernelCall& call, const Tensor& x, T identity, T (*combine)(T, T)) {
  const AroundAxis view(x.dims(), resolve_axis(integer_scalar(call.input(1), "the axis"), x.rank()));
  const bool exclusive = call.attr("exclusive").boolean();
  const bool reverse = call.attr("reverse").boolean();
  Tensor y = Tensor::uninitialized(x.dtype(), x.dims());
  const T* from = x.values<T>().data();
  T* to = y.mutable_values<T>().data();
  for (int64_t block = 0; block < x.size(); block += view.length * view.inner) {
    for (int64_t line = block; line < block + view.inner; ++line) {
      T total = identity;
      for (int64_t i = 0; i < view.length; ++i) {
        const int64_t at = line + (reverse ? view.length - 1 - i : i) * view.inner;
        const T next = combine(total, from[at]);
        to[at] = exclusive ? total : next;
        total = next;
      }
    }
  }
  return y;
}

Tensors running_total(const KernelCall& call) {
  const Tensor x = widened(call.input(0));
  const Tensor y = dispatch(WideTypes{}, x.dtype(), [&]<typename T>() {
    return call.node.is("Cumsum") ? scan<T>(call, x, 0, plus) : scan<T>(call, x, 1, times);
  });
  return {narrowed(y, call.input(0).dtype())};
}

Tensors running_log_sum(const KernelCall& call) {
  return {dispatch(FloatTypes{}, call.input(0).dtype(), [&]<typename T>() {
    return scan<T>(call, call.input(0), -INFINITY, log_of_sum_of_exponentials);
  })};
}

}  // namespace

std::vector<Kernel> scan_kernels() {
  return {
      {"Cumsum", running_total, like_first_input},
      {"Cumprod", running_total, like_first_input},
      {"CumulativeLogsumexp", running_log_sum, like_first_input},
  };
}

}  // namespace graft::numeric
