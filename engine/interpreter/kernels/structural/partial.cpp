#include "engine/interpreter/kernels/structural/partial.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/limits.h"
#include "engine/tensor/convert.h"

namespace graft::structural {

std::optional<MaybeIntegers> known_elements(const TensorFacts& facts) {
  if (facts.value.valid()) {
    const Dims values = to_integers(facts.value);
    return MaybeIntegers(values.begin(), values.end());
  }
  if (facts.elements) return facts.elements;
  if (!facts.shape.is_fully_known()) return std::nullopt;
  const int64_t count = element_count(facts.shape.dims());
  // The longest list that describes a shape is a table of paddings.
  if (count > int64_t{2} * limits::rank) return std::nullopt;
  return MaybeIntegers(count);
}

std::optional<MaybeIntegers> known_vector(const TensorFacts& facts, std::string_view what, int64_t length) {
  expect_rank(facts.shape, 1, what);
  std::optional<MaybeIntegers> elements = known_elements(facts);
  if (length < 0) return elements;
  if (!elements) return MaybeIntegers(length);
  if (std::ssize(*elements) != length) fail("{} must have length {}, not {}", what, length, elements->size());
  return elements;
}

std::optional<Dims> all_known(const std::optional<MaybeIntegers>& elements) {
  if (!elements) return std::nullopt;
  Dims values;
  for (const MaybeInteger& element : *elements) {
    if (!element) return std::nullopt;
    values.push_back(*element);
  }
  return values;
}

MaybeInteger known_single(const TensorFacts& facts, std::string_view what) {
  const std::optional<MaybeIntegers> elements = known_elements(facts);
  if (!elements) return std::nullopt;
  if (elements->size() != 1) fail("{} must be one number, not of shape {}", what, to_string(facts.shape));
  return elements->front();
}

MaybeInteger known_scalar(const TensorFacts& facts, std::string_view what) {
  expect_rank(facts.shape, 0, what);
  return known_single(facts, what);
}

Shape spelled_shape(const TensorFacts& sizes, std::string_view what) {
  if (sizes.shape.rank() > 1) expect_rank(sizes.shape, 1, what);
  const std::optional<MaybeIntegers> elements = known_elements(sizes);
  if (!elements) return {};
  Dims dims;
  for (const MaybeInteger& size : *elements) dims.push_back(as_dim(size, what));
  return dims;
}

Dims with_rank(const Shape& shape, int64_t rank, std::string_view what) {
  expect_rank(shape, rank, what);
  return shape.has_rank() ? shape.dims() : Dims(rank, unknown_dim);
}

void expect_rank(const Shape& shape, int64_t rank, std::string_view what) {
  if (shape.has_rank() && shape.rank() != rank) {
    fail("{} must have rank {}, not shape {}", what, rank, to_string(shape));
  }
}

void expect_min_rank(const Shape& shape, int64_t rank, std::string_view what) {
  if (shape.has_rank() && shape.rank() < rank) {
    fail("{} must have rank {} or more, not shape {}", what, rank, to_string(shape));
  }
}

Shape same_shape(const Shape& a, const Shape& b, std::string_view what) {
  std::optional<Shape> merged = a.merge(b);
  if (!merged) fail("{} must match, but are {} and {}", what, to_string(a), to_string(b));
  return std::move(*merged);
}

int64_t same_dim(int64_t a, int64_t b, std::string_view what) {
  if (a >= 0 && b >= 0 && a != b) fail("{} must match, but are {} and {}", what, a, b);
  return std::max(a, b);
}

Dims sparse_extent(const Shape& indices, const Shape& values, const Shape& shape) {
  const Dims extent = with_rank(indices, 2, "indices");
  return {same_dim(extent[0], with_rank(values, 1, "values")[0], "the numbers of indices and values"),
          same_dim(extent[1], with_rank(shape, 1, "the dense shape")[0], "the ranks of indices and shape")};
}

int resolve_axis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank) fail("axis {} is not in [{}, {})", axis, -rank, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

int64_t as_dim(MaybeInteger size, std::string_view what) {
  if (size && *size < 0) fail("{} must not be negative, but got {}", what, *size);
  return size.value_or(unknown_dim);
}

int64_t add_dims(int64_t a, int64_t b) {
  if (a < 0 || b < 0) return unknown_dim;
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) fail("a size of {} + {} is too large", a, b);
  return sum;
}

int64_t multiply_dims(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return 0;
  if (a < 0 || b < 0) return unknown_dim;
  int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) fail("a size of {} * {} is too large", a, b);
  return result;
}

int64_t product(const Dims& dims) {
  int64_t result = 1;
  for (const int64_t dim : dims) result = multiply_dims(result, dim);
  return result;
}

int64_t divide_dim(int64_t dim, int64_t divisor, std::string_view what) {
  if (dim < 0 || divisor < 0) return unknown_dim;
  if (divisor == 0 || dim % divisor != 0) fail("{} is {}, which is not a multiple of {}", what, dim, divisor);
  return dim / divisor;
}

Dims dims_between(const Dims& dims, int64_t first, int64_t end) {
  return {dims.begin() + first, dims.begin() + end};
}

Dims dims_from(const Dims& dims, int64_t first) { return dims_between(dims, first, std::ssize(dims)); }

Dims joined(Dims front, const Dims& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

}  // namespace graft::structural
