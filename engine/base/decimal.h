#pragma once

#include <array>
#include <charconv>
#include <cmath>

namespace graft {

/// The shortest decimal that reads back as this float, so that an epsilon of 0.001 equals 0.001.
inline double as_written(float real) {
  if (!std::isfinite(real)) return real;
  std::array<char, 32> digits{};
  double widened = real;
  std::from_chars(digits.data(), std::to_chars(digits.begin(), digits.end(), real).ptr, widened);
  return static_cast<float>(widened) == real ? widened : real;
}

}  // namespace graft
