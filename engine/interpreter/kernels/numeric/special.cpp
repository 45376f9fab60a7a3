#include <cmath>
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

#include "engine/interpreter/kernels/numeric/elementwise.h"
#include "engine/interpreter/kernels/numeric/table.h"
#include "engine/tensor/convert.h"

namespace graft::numeric {
namespace {

namespace eigen = Eigen::numext;

double normal_quantile(double p) { return p >= 0 && p <= 1 ? eigen::ndtri(p) : std::nan(""); }

/// Special functions are computed in double, whatever the node's type.
Kernel special(const char* op, double (*function)(double)) {
  const auto compute = [function](const KernelCall& call) -> Tensors {
    return {cast(map_elements<double>(cast(call.input(0), DType::float64), function), call.input(0).dtype())};
  };
  return {op, compute, like_first_input};
}

template <typename Function>
Kernel special_of_two(const char* op, Function /*function*/) {
  return binary_kernel(op, [](const Tensor& a, const Tensor& b) {
    return cast(apply_binary<Types<double>, Function>(cast(a, DType::float64), cast(b, DType::float64)),
                a.dtype());
  });
}

}  // namespace

std::vector<Kernel> special_kernels() {
  return {
      special("Lgamma", [](double x) { return eigen::lgamma(x); }),
      special("Digamma", [](double x) { return eigen::digamma(x); }),
      special("Ndtri", normal_quantile),
      special("Erfinv", [](double x) { return normal_quantile((x + 1) / 2) / std::numbers::sqrt2; }),
      special("BesselI0", [](double x) { return eigen::bessel_i0(x); }),
      special("BesselI0e", [](double x) { return eigen::bessel_i0e(x); }),
      special("BesselI1", [](double x) { return eigen::bessel_i1(x); }),
      special("BesselI1e", [](double x) { return eigen::bessel_i1e(x); }),
      special("BesselJ0", [](double x) { return eigen::bessel_j0(x); }),
      special("BesselJ1", [](double x) { return eigen::bessel_j1(x); }),
      special("BesselK0", [](double x) { return eigen::bessel_k0(x); }),
      special("BesselK0e", [](double x) { return eigen::bessel_k0e(x); }),
      special("BesselK1", [](double x) { return eigen::bessel_k1(x); }),
      special("BesselK1e", [](double x) { return eigen::bessel_k1e(x); }),
      special("BesselY0", [](double x) { return eigen::bessel_y0(x); }),
      special("BesselY1", [](double x) { return eigen::bessel_y1(x); }),
      special_of_two("Igamma", [](double a, double x) { return eigen::igamma(a, x); }),
      special_of_two("Igammac", [](double a, double x) { return eigen::igammac(a, x); }),
      special_of_two("Zeta", [](double x, double q) { return eigen::zeta(x, q); }),
      special_of_two("Polygamma", [](double n, double x) { return eigen::polygamma(n, x); }),
  };
}

}  // namespace graft::numeric
