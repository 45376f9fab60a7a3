#include "engine/verify/trials/error_sizes.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/tensor/convert.h"

namespace graft {

void ErrorSizes::add(const Tensor& expected, const Tensor& actual) {
  if (!is_floating(expected.dtype()) || expected.dtype() != actual.dtype() ||
      expected.dims() != actual.dims())
    return;
  const std::vector<double> wanted = to_doubles(expected);
  const std::vector<double> found = to_doubles(actual);
  for (size_t i = 0; i < wanted.size(); ++i) {
    const double error = std::abs(wanted[i] - found[i]);
    if (!std::isfinite(error)) continue;
    max_error_ = std::max(max_error_, error);
    max_magnitude_ = std::max(max_magnitude_, std::abs(wanted[i]));
    total_error_ += error;
    total_magnitude_ += std::abs(wanted[i]);
  }
}

std::optional<double> ErrorSizes::relative_max() const {
  if (max_magnitude_ == 0) return std::nullopt;
  return max_error_ / max_magnitude_;
}

std::optional<double> ErrorSizes::relative_mean() const {
  if (max_magnitude_ == 0) return std::nullopt;
  return total_error_ / total_magnitude_;
}

}  // namespace graft
