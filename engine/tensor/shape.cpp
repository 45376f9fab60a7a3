#include "engine/tensor/shape.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/limits.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"

namespace graft {

int64_t element_count(const Dims& dims) {
  if (dims.size() > limits::rank)
    fail("a shape has {} dimensions; the limit is {}", dims.size(), limits::rank);
  int64_t count = 1;
  for (const int64_t dim : dims) {
    if (dim < 0) fail("shape {} has a negative or unknown dimension", to_string(dims));
    if (__builtin_mul_overflow(count, dim, &count)) fail("shape {} has too many elements", to_string(dims));
  }
  return count;
}

const Dims& Shape::dims() const {
  if (!dims_) fail("the shape's rank is unknown");
  return *dims_;
}

int64_t Shape::dim(int64_t axis) const {
  if (!dims_) return unknown_dim;
  if (axis < -rank() || axis >= rank()) fail("shape {} has no axis {}", to_string(*this), axis);
  return (*dims_)[axis < 0 ? axis + rank() : axis];
}

bool Shape::is_fully_known() const {
  return dims_ && std::ranges::all_of(*dims_, [](int64_t dim) { return dim >= 0; });
}

bool Shape::is_compatible_with(const Shape& other) const {
  if (!dims_ || !other.dims_) return true;
  return std::ranges::equal(*dims_, *other.dims_,
                            [](int64_t a, int64_t b) { return a < 0 || b < 0 || a == b; });
}

std::optional<Shape> Shape::merge(const Shape& other) const {
  if (!is_compatible_with(other)) return std::nullopt;
  if (!dims_ || !other.dims_) return dims_ ? *this : other;
  Dims merged = *dims_;
  for (size_t i = 0; i < merged.size(); ++i) merged[i] = std::max(merged[i], (*other.dims_)[i]);
  return merged;
}

Shape Shape::relax(const Shape& other) const {
  if (!dims_ || rank() != other.rank()) return {};
  Dims common = *dims_;
  for (size_t i = 0; i < common.size(); ++i) {
    if (common[i] != (*other.dims_)[i]) common[i] = unknown_dim;
  }
  return common;
}

Shape Shape::concatenate(const Shape& other) const {
  if (!dims_ || !other.dims_) return {};
  Dims joined = *dims_;
  joined.insert(joined.end(), other.dims_->begin(), other.dims_->end());
  return joined;
}

std::string to_string(const Shape& shape) {
  if (!shape.has_rank()) return "?";
  const auto spelled = [](int64_t dim) { return dim == unknown_dim ? "?" : std::to_string(dim); };
  return "[" + join(mapped(shape.dims(), spelled), ", ") + "]";
}

std::optional<Shape> broadcast(const Shape& a, const Shape& b) {
  if (!a.has_rank() || !b.has_rank()) return Shape();
  Dims dims(std::max(a.rank(), b.rank()));
  for (int back = 1; back <= std::ssize(dims); ++back) {
    const int64_t left = back <= a.rank() ? a.dim(-back) : 1;
    const int64_t right = back <= b.rank() ? b.dim(-back) : 1;
    if (left != right && left != 1 && right != 1 && left >= 0 && right >= 0) return std::nullopt;
    dims[dims.size() - back] = left == 1 || (left < 0 && right != 1) ? right : left;
  }
  return dims;
}

}  // namespace graft
