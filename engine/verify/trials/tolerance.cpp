#include "engine/verify/trials/tolerance.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/tensor/convert.h"

namespace graft {
namespace {

Difference difference_at(const Tensor& expected, const Tensor& actual, int64_t index) {
  std::vector<int64_t> element(expected.rank());
  int64_t rest = index;
  for (int axis = expected.rank() - 1; axis >= 0; --axis) {
    element[axis] = rest % expected.dim(axis);
    rest /= expected.dim(axis);
  }
  return {{}, element, format_element(expected, index), format_element(actual, index)};
}

Comparison compare_exactly(const Tensor& expected, const Tensor& actual) {
  Comparison comparison{.has_finite_value = expected.size() > 0};
  if (identical(expected, actual)) return comparison;
  int64_t index = 0;
  while (identical(expected.part(index, {}), actual.part(index, {}))) ++index;
  comparison.difference = difference_at(expected, actual, index);
  comparison.is_exact = false;
  return comparison;
}

struct Magnitudes {
  double peak = 0;
  double typical = 0;
  int64_t finite = 0;
};

Magnitudes magnitudes_of(const std::vector<double>& values) {
  Magnitudes magnitudes;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    magnitudes.peak = std::max(magnitudes.peak, std::abs(value));
    ++magnitudes.finite;
  }
  if (magnitudes.peak == 0) return magnitudes;
  double squares = 0;
  for (const double value : values) {
    if (std::isfinite(value)) squares += (value / magnitudes.peak) * (value / magnitudes.peak);
  }
  magnitudes.typical = magnitudes.peak * std::sqrt(squares / static_cast<double>(magnitudes.finite));
  return magnitudes;
}

/// A mask of -1e9 among values near 1 must not set the scale for them, so the median caps it.
double robust_scale(const std::vector<double>& values, double root_mean_square) {
  constexpr size_t most_samples = 1024;
  constexpr double most_above_median = 16;
  std::vector<double> samples;
  for (size_t i = 0; i < values.size(); i += values.size() / most_samples + 1) {
    if (std::isfinite(values[i]) && values[i] != 0) samples.push_back(std::abs(values[i]));
  }
  if (samples.empty()) return root_mean_square;
  const auto middle = samples.begin() + std::ssize(samples) / 2;
  std::ranges::nth_element(samples, middle);
  return std::min(root_mean_square, most_above_median * *middle);
}

Comparison compare_floats(const Tensor& expected, const Tensor& actual, const Tolerance& tolerance,
                          DType coarsest) {
  const std::vector<double> wanted = to_doubles(expected);
  const Magnitudes magnitudes = magnitudes_of(wanted);
  Comparison comparison{.has_finite_value = magnitudes.finite > 0, .scale = magnitudes.typical};
  if (identical(expected, actual)) return comparison;
  const std::vector<double> found = to_doubles(actual);
  const double precision = std::max(precision_of(expected.dtype()), precision_of(coarsest));
  const double relative = precision * (precision > 1e-4 ? tolerance.short_units : tolerance.units);
  const double floor = relative * robust_scale(wanted, magnitudes.typical) + tolerance.atol +
                       tolerance.of_peak * std::max(magnitudes.peak, tolerance.least_peak) +
                       (relative > 0 ? smallest_normal(expected.dtype()) : 0);
  double worst = 0;
  int64_t worst_index = -1;
  for (size_t i = 0; i < wanted.size(); ++i) {
    const double a = wanted[i];
    const double b = found[i];
    if (a == b || (std::isnan(a) && std::isnan(b))) continue;
    comparison.is_exact = false;
    double excess = std::numeric_limits<double>::infinity();
    if (std::isfinite(a) && std::isfinite(b)) {
      comparison.max_error = std::max(comparison.max_error, std::abs(a - b));
      excess = std::abs(a - b) - floor - (relative + tolerance.rtol) * std::abs(a);
    } else if (std::isfinite(a)) {
      comparison.overflows = true;
    } else if (tolerance.rounds && (std::isinf(a) || std::isinf(b))) {
      continue;
    } else {
      comparison.replaces_nan = true;
    }
    if (excess > worst) {
      worst = excess;
      worst_index = static_cast<int64_t>(i);
    }
  }
  if (worst_index >= 0) comparison.difference = difference_at(expected, actual, worst_index);
  return comparison;
}

}  // namespace

double precision_of(DType dtype) {
  switch (dtype) {
    case DType::float64: return 0x1p-52;
    case DType::float32: return 0x1p-23;
    case DType::float16: return 0x1p-10;
    case DType::bfloat16: return 0x1p-7;
    default: return 0;
  }
}

double smallest_normal(DType dtype) {
  if (dtype == DType::float16) return 0x1p-14;
  return dtype == DType::float64 ? std::numeric_limits<double>::min() : std::numeric_limits<float>::min();
}

Comparison compare_tensors(const Tensor& expected, const Tensor& actual, const Tolerance& tolerance,
                           DType coarsest) {
  if (expected.dtype() != actual.dtype() || expected.dims() != actual.dims()) {
    return {
        .difference =
            Difference{.output = {}, .expected = describe_type(expected), .actual = describe_type(actual)},
        .is_exact = false};
  }
  return is_floating(expected.dtype()) ? compare_floats(expected, actual, tolerance, coarsest)
                                       : compare_exactly(expected, actual);
}

double peak_of(const Tensor& tensor) {
  return is_floating(tensor.dtype()) ? magnitudes_of(to_doubles(tensor)).peak : 0;
}

}  // namespace graft
