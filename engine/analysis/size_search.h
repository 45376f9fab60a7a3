#pragma once

#include <functional>

#include "engine/analysis/shape_check.h"

namespace graft {

/// What a search for one size found.
struct FoundSize {
  std::optional<int64_t> size{};
  /// Without a size: the one that got furthest through the model, and where it stopped.
  int64_t furthest = 0;
  ShapeRejection rejection{};
};

using SizeTrial = std::function<std::optional<ShapeRejection>(int64_t size)>;

/// Looks for a size in [1, `largest`], near `wished`, that `trial` does not reject. The first guesses are
/// neighbours and multiples of the wish and the numbers at its rejection. Then the gaps are halved whose
/// ends are rejected differently, which finds a least size and a size that makes two numbers equal.
/// `scanned` more sizes are tried one by one before giving up.
FoundSize search_size(int64_t wished, int64_t largest, int scanned, const SizeTrial& trial);

/// How far a size is from the wish, by their ratio.
double size_distance(int64_t size, int64_t wished);

}  // namespace graft
