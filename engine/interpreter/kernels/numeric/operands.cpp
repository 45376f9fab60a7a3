#include "engine/interpreter/kernels/numeric/operands.h"

#include <algorithm>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/limits.h"
#include "engine/tensor/convert.h"

namespace graft::numeric {

void expect_rank(const Tensor& tensor, int rank, std::string_view role) {
  if (tensor.rank() != rank) fail("{} must have rank {}, but is {}", role, rank, describe_type(tensor));
}

void expect_least_rank(const Tensor& tensor, int rank, std::string_view role) {
  if (tensor.rank() < rank)
    fail("{} must have rank {} or more, but is {}", role, rank, describe_type(tensor));
}

void expect_dims(const Tensor& tensor, const Dims& dims, std::string_view role) {
  if (tensor.dims() != dims) {
    fail("{} must have shape {}, but is {}", role, to_string(dims), describe_type(tensor));
  }
}

int64_t integer_scalar(const Tensor& tensor, std::string_view role) {
  expect_rank(tensor, 0, role);
  return to_integer(tensor);
}

float real_scalar(const Tensor& tensor, std::string_view role) {
  expect_rank(tensor, 0, role);
  return tensor.item<float>();
}

int resolve_axis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) fail("a tensor of rank {} has no axis {}", rank, axis);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Dims slice(const Dims& dims, int begin, int end) {
  if (begin < 0 || begin > end || end > std::ssize(dims)) fail("shape {} has too few axes", to_string(dims));
  return {dims.begin() + begin, dims.begin() + end};
}

Dims joined(Dims first, const Dims& second) {
  for (const int64_t dim : second) first.push_back(dim);
  return first;
}

Tensor filled(const Dims& dims, const Tensor& scalar) {
  Tensor result = Tensor::uninitialized(scalar.dtype(), dims);
  if (result.size() > 0) copy_elements(scalar, 0, result, 0, 1);
  for (int64_t done = 1; done < result.size(); done *= 2) {
    copy_elements(result, 0, result, done, std::min(done, result.size() - done));
  }
  return result;
}

AroundAxis::AroundAxis(const Dims& dims, int axis)
    : outer(element_count(slice(dims, 0, axis))),
      length(dims.at(axis)),
      inner(element_count(slice(dims, axis + 1, static_cast<int>(dims.size())))) {}

Facts shaped(Shape shape) {
  Facts facts(1);
  facts[0].shape = std::move(shape);
  return facts;
}

Facts like_first_input(const ShapeCall& call) { return shaped(call.shape(0)); }

Dims dims_at_rank(const Shape& shape, int rank) {
  if (!shape.has_rank()) return Shape::of_rank(rank).dims();
  if (shape.rank() != rank) fail("shape {} must have rank {}", to_string(shape), rank);
  return shape.dims();
}

std::optional<KnownElements> known_elements(const TensorFacts& facts) {
  if (facts.elements) return facts.elements;
  const Tensor& value = facts.value;
  if (!is_integer(value.dtype()) || value.rank() > 1 || value.size() > limits::rank) return std::nullopt;
  const std::vector<int64_t> integers = to_integers(value);
  return KnownElements(integers.begin(), integers.end());
}

int64_t known_dim(const TensorFacts& facts, size_t index) {
  const std::optional<KnownElements> elements = known_elements(facts);
  if (!elements || index >= elements->size()) return unknown_dim;
  return std::max(unknown_dim, (*elements)[index].value_or(unknown_dim));
}

}  // namespace graft::numeric
