#include "engine/verify/trials/column_errors.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/tensor/convert.h"

namespace graft {

void ColumnErrors::add(const Tensor& expected, const Tensor& actual) {
  if (expected.rank() < 2) return;
  dtype_ = expected.dtype();
  const auto width = static_cast<size_t>(expected.dim(-1));
  columns_.resize(std::max(columns_.size(), width));
  const std::vector<double> wanted = to_doubles(expected);
  const std::vector<double> found = to_doubles(actual);
  for (size_t i = 0; i < wanted.size(); ++i) {
    const double error = std::abs(wanted[i] - found[i]);
    if (wanted[i] == 0 || !std::isfinite(error)) continue;
    Column& column = columns_[i % width];
    column.magnitude += std::abs(wanted[i]);
    column.error += error;
    ++column.count;
  }
}

std::optional<std::string> ColumnErrors::describe_ruined(const Tolerance& tolerance) const {
  // Fewer elements may all be small by chance.
  constexpr int64_t enough_elements = 16;
  if (columns_.empty()) return std::nullopt;
  const double rounding =
      relative_tolerance(tolerance, dtype_) * std::ranges::max(columns_, {}, &Column::magnitude).magnitude;
  const auto share_off = [&](const Column& column) {
    return column.count < enough_elements || column.error <= rounding ? 0 : column.error / column.magnitude;
  };
  const auto worst = std::ranges::max_element(columns_, {}, share_off);
  if (share_off(*worst) <= tolerance.of_peak) return std::nullopt;
  return fmt::format("column {} is off by {:.3g}% on average", worst - columns_.begin(),
                     100 * share_off(*worst));
}

}  // namespace graft
