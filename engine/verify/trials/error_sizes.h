#pragma once

#include <optional>

#include "engine/tensor/tensor.h"

namespace graft {

/// How far a float output was off over several runs, beside the size of the reference's values. Elements that
/// are not finite on both sides are left out.
class ErrorSizes {
 public:
  /// Ignores tensors that are not floats of one type and shape.
  void add(const Tensor& expected, const Tensor& actual);

  /// The largest difference over the largest magnitude. Absent if no element other than 0 was expected.
  std::optional<double> relative_max() const;
  /// The mean difference over the mean magnitude. Absent in the same case.
  std::optional<double> relative_mean() const;

 private:
  double max_error_ = 0;
  double max_magnitude_ = 0;
  double total_error_ = 0;
  double total_magnitude_ = 0;
};

}  // namespace graft
