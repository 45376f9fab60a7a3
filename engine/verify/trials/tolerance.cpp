#include "engine/verify/trials/tolerance.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/tensor/complex.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

/// Calls `use` with the elements of float tensors of one type, as doubles if they are that and else as
/// floats.
template <typename Use, typename... Tensors>
auto with_floats(const Use& use, const Tensor& first, const Tensors&... others) {
  if (first.dtype() == DType::float64)
    return use(first.values<double>(), others.template values<double>()...);
  return use(cast(first, DType::float32).template values<float>(),
             cast(others, DType::float32).template values<float>()...);
}

Comparison compare_exactly(const Tensor& expected, const Tensor& actual) {
  Comparison comparison{.has_finite_value = expected.size() > 0};
  if (identical(expected, actual)) return comparison;
  for (int64_t index = 0; index < expected.size(); ++index) {
    if (!identical(expected.part(index, {}), actual.part(index, {}))) comparison.beyond.push_back(index);
  }
  comparison.difference = difference_at(expected, actual, comparison.beyond.front());
  comparison.is_exact = false;
  return comparison;
}

constexpr int64_t block_length = 16;

/// Whether each pair of a block is plainly nearer than both bounds. A fixed length lets the compiler use
/// vector instructions.
template <typename T>
bool is_block_near(const T* wanted, const T* found, double most_gap, double most_share) {
  constexpr double margin = 0.999;  // For the rounding of the bounds.
  const auto gap_bound = static_cast<T>(std::min(most_gap * margin, 1e30));
  const auto share = static_cast<T>(std::min(most_share * margin, 1.0));
  int near = 0;
  for (int64_t i = 0; i < block_length; ++i) {
    const T gap = std::abs(wanted[i] - found[i]);
    near += static_cast<int>(gap <= gap_bound) & static_cast<int>(gap <= share * std::abs(wanted[i]));
  }
  return near == block_length;
}

Comparison compare_floats(const Tensor& expected, const Tensor& actual, const Tolerance& tolerance) {
  const auto has_finite = [](auto values) {
    return std::ranges::any_of(values, [](double value) { return std::isfinite(value); });
  };
  Comparison comparison{.has_finite_value = with_floats(has_finite, expected)};
  if (identical(expected, actual)) return comparison;
  const double relative = relative_tolerance(tolerance, expected.dtype());
  double floor = tolerance.atol + (relative > 0 ? smallest_normal(expected.dtype()) : 0);
  if (tolerance.is_rough) floor += relative * typical_magnitude(expected);
  if (tolerance.of_peak > 0) floor += tolerance.of_peak * std::max(peak_of(expected), tolerance.least_peak);
  double worst = 0;
  int64_t worst_index = -1;
  const double share = relative + tolerance.rtol;
  const auto compare = [&](auto wanted, auto found) {
    double max_error = 0;
    for (int64_t i = 0; i < std::ssize(wanted); ++i) {
      // Nearly all pass, and are not the furthest off.
      if (i % block_length == 0 && i + block_length <= std::ssize(wanted) &&
          is_block_near(&wanted[i], &found[i], max_error, share)) {
        i += block_length - 1;
        continue;
      }
      if (const auto gap = std::abs(wanted[i] - found[i]);
          gap <= max_error && gap <= share * std::abs(wanted[i]))
        continue;
      const double a = wanted[i];
      const double b = found[i];
      const double gap = std::abs(a - b);
      double excess = gap - floor - share * std::abs(a);
      if (std::isfinite(gap)) [[likely]] {
        max_error = std::max(max_error, gap);
      } else {
        excess = a == b || (std::isnan(a) && std::isnan(b)) ? 0 : std::numeric_limits<double>::infinity();
      }
      if (excess <= 0) [[likely]]
        continue;
      comparison.beyond.push_back(i);
      if (excess > worst) std::tie(worst, worst_index) = std::pair(excess, i);
    }
    return max_error;
  };
  comparison.max_error = with_floats(compare, expected, actual);
  comparison.is_exact = comparison.max_error == 0 && comparison.beyond.empty();
  if (worst_index >= 0) comparison.difference = difference_at(expected, actual, worst_index);
  return comparison;
}

}  // namespace

double relative_tolerance(const Tolerance& tolerance, DType dtype) {
  return precision_of(dtype) * (element_size(dtype) == 2 ? tolerance.short_units : tolerance.units);
}

std::string describe(const Tolerance& tolerance, DType dtype) {
  if (precision_of(dtype) == 0) return "equal values";
  if (tolerance.units == 0)
    return fmt::format("floats within {:g} + {:g} of their size", tolerance.atol, tolerance.rtol);
  const double relative = relative_tolerance(tolerance, dtype);
  return fmt::format("{} within {:.2g} of its size{}", to_string(dtype), relative,
                     tolerance.of_peak > 0 ? fmt::format(" + {:.2g} of the largest", tolerance.of_peak)
                                           : " or the original's rounding");
}

double precision_of(DType dtype) {
  switch (dtype) {
    case DType::complex128:
    case DType::float64: return 0x1p-52;
    case DType::complex64:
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

Difference difference_at(const Tensor& expected, const Tensor& actual, int64_t index) {
  std::vector<int64_t> element(expected.rank());
  int64_t rest = index;
  for (int axis = expected.rank() - 1; axis >= 0; --axis) {
    element[axis] = rest % expected.dim(axis);
    rest /= expected.dim(axis);
  }
  return {{}, element, format_element(expected, index), format_element(actual, index)};
}

Comparison compare_tensors(const Tensor& expected, const Tensor& actual, const Tolerance& tolerance) {
  if (expected.dtype() != actual.dtype() || expected.dims() != actual.dims()) {
    return {
        .difference =
            Difference{.output = {}, .expected = describe_type(expected), .actual = describe_type(actual)},
        .is_exact = false};
  }
  return precision_of(expected.dtype()) > 0 ? compare_floats(as_real(expected), as_real(actual), tolerance)
                                            : compare_exactly(expected, actual);
}

Tensor as_real(const Tensor& tensor) {
  return is_complex(tensor.dtype()) ? interleaved_parts(tensor) : tensor;
}

double typical_magnitude(const Tensor& tensor) {
  // A mask of -1e9 among values near 1 must not set the scale for them, so the median caps it.
  constexpr double most_above_median = 16;
  constexpr size_t most_samples = 1024;
  std::vector<double> samples;
  const auto sample = [&](auto values) {
    for (size_t i = 0; i < values.size(); i += (values.size() / most_samples) | 1) {
      if (std::isfinite(values[i]) && values[i] != 0) samples.push_back(std::abs(values[i]));
    }
  };
  with_floats(sample, tensor);
  if (samples.empty()) return 0;
  // The wider type holds any double's square. std::hypot would tie the wheel to glibc 2.35.
  long double squares = 0;
  for (const long double each : samples) squares += each * each;
  const auto root_mean_square = static_cast<double>(std::sqrt(squares / samples.size()));
  const auto middle = samples.begin() + std::ssize(samples) / 2;
  std::ranges::nth_element(samples, middle);
  return std::min(root_mean_square, most_above_median * *middle);
}

double peak_of(const Tensor& tensor) {
  const auto peak = [](auto values) {
    double largest = 0;
    for (const double value : values)
      largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
    return largest;
  };
  return is_floating(tensor.dtype()) ? with_floats(peak, tensor) : 0;
}

}  // namespace graft
