#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/verify/trials/tolerance.h"

namespace graft {

/// How far each column of an output was off, over several runs. An approximation is allowed a fraction of the
/// output's largest magnitude, within which a small column beside a large one may be ruined.
class ColumnErrors {
 public:
  /// Floats of one shape.
  void add(const Tensor& expected, const Tensor& actual);
  /// As in "column 0 is off by 7.1% on average", for the worst that is beyond the tolerance by its own size.
  std::optional<std::string> describe_ruined(const Tolerance& tolerance) const;

 private:
  struct Column {
    /// Sums over the elements that are not zero in the reference.
    double magnitude = 0;
    double error = 0;
    int64_t count = 0;
  };

  std::vector<Column> columns_;
  DType dtype_ = DType::invalid;
};

}  // namespace graft
