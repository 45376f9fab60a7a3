#include "engine/verify/trials/column_errors.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/tensor/convert.h"

namespace graft {

void ColumnErrors::add(const Tensor& expected, const Tensor& actual) {
  if (dtype_ == DType::invalid) {
    for (const int64_t size : expected.dims()) axes_.emplace_back(size);
  }
  dtype_ = expected.dtype();
  if (std::ssize(axes_) != expected.rank()) return;
  const std::vector<double> wanted = to_doubles(expected);
  const std::vector<double> found = to_doubles(actual);
  size_t stride = 1;
  for (int axis = expected.rank() - 1; axis >= 0; stride *= expected.dim(axis--)) {
    std::vector<Column>& columns = axes_[axis];
    if (std::ssize(columns) != expected.dim(axis)) columns.clear();
    for (size_t i = 0; i < wanted.size() && !columns.empty(); ++i) {
      const double error = std::abs(wanted[i] - found[i]);
      if (wanted[i] == 0 || !std::isfinite(error)) continue;
      Column& column = columns[i / stride % columns.size()];
      column.magnitude += std::abs(wanted[i]);
      column.error += error;
      ++column.count;
    }
  }
}

std::optional<std::string> ColumnErrors::describe_ruined(const Tolerance& tolerance) const {
  // Fewer elements may all be small by chance.
  constexpr int64_t enough_elements = 16;
  for (size_t axis = 0; axis < axes_.size(); ++axis) {
    const std::vector<Column>& columns = axes_[axis];
    if (columns.size() < 2) continue;
    const double rounding =
        relative_tolerance(tolerance, dtype_) * std::ranges::max(columns, {}, &Column::magnitude).magnitude;
    const auto share_off = [&](const Column& column) {
      return column.count < enough_elements || column.error <= rounding ? 0 : column.error / column.magnitude;
    };
    const auto worst = std::ranges::max_element(columns, {}, share_off);
    if (share_off(*worst) > tolerance.of_peak) {
      return fmt::format("index {} of axis {} is off by {:.3g}% on average", worst - columns.begin(), axis,
                         100 * share_off(*worst));
    }
  }
  return std::nullopt;
}

}  // namespace graft
