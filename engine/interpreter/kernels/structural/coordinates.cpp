#include "engine/interpreter/kernels/structural/coordinates.h"

#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/blocks.h"

namespace graft::structural {

Outside outside_policy(const Node& node) {
  const std::string& policy = node.attr("bad_indices_policy").text();
  if (policy == "IGNORE") return Outside::skip;
  if (policy.empty() || policy == "DEFAULT" || policy == "ERROR") return Outside::fail;
  fail("unknown bad_indices_policy '{}'", policy);
}

Dims flat_positions(const Dims& coordinates, int64_t count, const Dims& dims, Outside outside) {
  element_count(dims);  // Fails if positions could overflow.
  Dims positions = zero_indices(count);
  for (int64_t i = 0; i < count; ++i) {
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      const int64_t index = coordinates[i * dims.size() + axis];
      if (index < 0 || index >= dims[axis]) {
        if (outside == Outside::fail) fail("index {} on axis {} is not in [0, {})", index, axis, dims[axis]);
        positions[i] = -1;
        break;
      }
      positions[i] = positions[i] * dims[axis] + index;
    }
  }
  return positions;
}

void append_coordinates(int64_t position, const Dims& dims, Dims& coordinates) {
  const size_t first = coordinates.size();
  coordinates.resize(first + dims.size());
  for (size_t axis = dims.size(); axis-- > 0;) {
    coordinates[first + axis] = position % dims[axis];
    position /= dims[axis];
  }
}

}  // namespace graft::structural
