#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/verify/trials/tolerance.h"

namespace graft {

/// How far each column of an output was off, over several runs. An approximation is allowed a fraction of the
/// output's largest magnitude, within which a small column beside a large one may be ruined. A column is all
/// the elements that have one index on one axis, whose size is the same in every run.
class ColumnErrors {
 public:
  /// Floats of one shape.
  void add(const Tensor& expected, const Tensor& actual);
  /// As in "index 0 of axis 1 is off by 7.1% on average", for one that is beyond the tolerance by its own
  /// size.
  std::optional<std::string> describe_ruined(const Tolerance& tolerance) const;

 private:
  struct Column {
    /// Sums over the elements that are not zero in the reference.
    double magnitude = 0;
    double error = 0;
    int64_t count = 0;
  };

  /// By axis and index. An axis whose size has changed has none.
  std::vector<std::vector<Column>> axes_;
  DType dtype_ = DType::invalid;
};

}  // namespace graft
