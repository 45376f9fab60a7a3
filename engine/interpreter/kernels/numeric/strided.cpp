#include "engine/interpreter/kernels/numeric/strided.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "engine/base/error.h"

namespace graft::numeric {
namespace {

template <int64_t width>
void copy_runs(std::string_view from, char* to, Runs& run) {
  while (run.next()) {
    const char* source = from.data() + run.start(0) * width;
    char* target = to + run.position() * width;
    const int64_t step = run.step(0);
    const int64_t length = run.length();
    if (step == 1) {
      std::memcpy(target, source, length * width);
    } else {
      for (int64_t i = 0; i < length; ++i) std::memcpy(target + i * width, source + i * step * width, width);
    }
  }
}

}  // namespace

Strides broadcast_strides(const Dims& dims, size_t rank) {
  Strides strides(rank, 0);
  if (element_count(dims) == 0) return strides;
  int64_t stride = 1;
  for (size_t back = 1; back <= dims.size(); ++back) {
    const int64_t dim = dims[dims.size() - back];
    if (dim != 1) strides[rank - back] = stride;
    stride *= dim;
  }
  return strides;
}

Dims broadcast_dims(const Dims& a, const Dims& b) {
  if (a == b) return a;
  const std::optional<Shape> shape = broadcast(a, b);
  if (!shape) fail("shapes {} and {} do not broadcast", to_string(a), to_string(b));
  return shape->dims();
}

Runs::Runs(const Dims& dims, std::initializer_list<Strides> operands) : size_(element_count(dims)) {
  for (size_t axis = 0; size_ > 0 && axis < dims.size(); ++axis) {
    if (dims[axis] == 1) continue;
    Loop loop{.length = dims[axis]};
    bool continues = true;
    for (size_t operand = 0; operand < operands.size(); ++operand) {
      loop.steps[operand] = operands.begin()[operand][axis];
      continues = continues && innermost_.steps[operand] == loop.steps[operand] * loop.length;
    }
    if (continues) {
      loop.length *= innermost_.length;
    } else if (innermost_.length > 1) {
      outer_.push_back(innermost_);
    }
    innermost_ = loop;
  }
  position_ = -innermost_.length;
}

void Runs::skip_to(int64_t index) {
  if (index == 0) return;
  int64_t before = index - 1;
  position_ = before * innermost_.length;
  for (size_t level = outer_.size(); level-- > 0; before /= outer_[level].length) {
    Loop& loop = outer_[level];
    loop.index = before % loop.length;
    for (size_t operand = 0; operand < starts_.size(); ++operand)
      starts_[operand] += loop.index * loop.steps[operand];
  }
}

bool Runs::next() {
  position_ += innermost_.length;
  if (position_ >= size_) return false;
  if (position_ == 0) return true;
  for (size_t level = outer_.size(); level-- > 0;) {
    Loop& loop = outer_[level];
    const bool wraps = ++loop.index == loop.length;
    const int64_t moves = wraps ? 1 - loop.length : 1;
    for (size_t operand = 0; operand < starts_.size(); ++operand)
      starts_[operand] += moves * loop.steps[operand];
    if (!wraps) break;
    loop.index = 0;
  }
  return true;
}

Tensor strided_copy(const Tensor& tensor, const Dims& dims, const Strides& strides) {
  if (element_count(dims) == tensor.size() && strides == broadcast_strides(dims, dims.size())) {
    return tensor.reshaped(dims);
  }
  Tensor result = Tensor::uninitialized(tensor.dtype(), dims);
  Runs runs(dims, {strides});
  switch (element_size(tensor.dtype())) {
    case 1: copy_runs<1>(tensor.bytes(), result.mutable_bytes(), runs); break;
    case 2: copy_runs<2>(tensor.bytes(), result.mutable_bytes(), runs); break;
    case 4: copy_runs<4>(tensor.bytes(), result.mutable_bytes(), runs); break;
    case 8: copy_runs<8>(tensor.bytes(), result.mutable_bytes(), runs); break;
    case 16: copy_runs<16>(tensor.bytes(), result.mutable_bytes(), runs); break;
    default: unsupported("type {} is not supported", to_string(tensor.dtype()));
  }
  return result;
}

Tensor permuted(const Tensor& tensor, const std::vector<int>& order) {
  const Strides own = broadcast_strides(tensor.dims(), tensor.rank());
  Dims dims;
  Strides strides;
  for (const int axis : order) {
    dims.push_back(tensor.dim(axis));
    strides.push_back(own[axis]);
  }
  return strided_copy(tensor, dims, strides);
}

Tensor moved_axis(const Tensor& tensor, int from, int to) {
  std::vector<int> order(tensor.rank());
  std::iota(order.begin(), order.end(), 0);
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return permuted(tensor, order);
}

}  // namespace graft::numeric
