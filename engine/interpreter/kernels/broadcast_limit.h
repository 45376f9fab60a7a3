#pragma once

#include <utility>

#include "engine/base/error.h"
#include "engine/tensor/shape.h"

namespace graft {

/// TensorFlow joins neighbouring axes that broadcast alike, and has kernels for up to five that remain.
inline void check_broadcast_limit(const Dims& a, const Dims& b, const Dims& result) {
  constexpr size_t most_axes = 5;
  if (result.size() <= most_axes || element_count(result) == 0) return;
  size_t axes = 0;
  std::pair<bool, bool> last{true, true};
  for (size_t back = 1; back <= result.size(); ++back) {
    const auto is_one = [&](const Dims& dims) { return back > dims.size() || dims[dims.size() - back] == 1; };
    const std::pair ones{is_one(a), is_one(b)};
    if (!is_one(result) && std::exchange(last, ones) != ones) ++axes;
  }
  if (axes > most_axes) {
    fail("TensorFlow cannot broadcast {} with {}: that takes more than {} dimensions", to_string(a),
         to_string(b), most_axes);
  }
}

}  // namespace graft
