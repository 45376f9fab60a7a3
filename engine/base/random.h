#pragma once

#include <cmath>
#include <cstdint>
#include <iterator>
#include <numbers>

namespace graft {

/// Seeded random numbers. The standard distributions differ between libraries, and a seed must not.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  /// SplitMix64.
  uint64_t bits() {
    uint64_t z = state_ += 0x9E3779B97F4A7C15ULL;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL;
    return z ^ (z >> 31);
  }
  /// In [0, count), for a positive count.
  int64_t below(int64_t count) { return static_cast<int64_t>(bits() % static_cast<uint64_t>(count)); }
  /// Both ends included.
  int64_t between(int64_t low, int64_t high) { return low + below(high - low + 1); }
  bool one_in(int64_t count) { return below(count) == 0; }
  /// In [0, 1).
  double unit() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  double with_either_sign(double magnitude) { return one_in(2) ? -magnitude : magnitude; }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - unit()));
    return radius * std::cos(2 * std::numbers::pi * unit());
  }

  template <typename Items>
  auto pick(const Items& items) {
    return items[below(std::ssize(items))];
  }

 private:
  uint64_t state_;
};

}  // namespace graft
