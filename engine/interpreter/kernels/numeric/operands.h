#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "engine/interpreter/kernel.h"

namespace graft::numeric {

using Facts = std::vector<TensorFacts>;
using KnownElements = std::vector<std::optional<int64_t>>;

/// Each fails, naming the operand by its `role`, unless the shape is as expected.
void expect_rank(const Tensor& tensor, int rank, std::string_view role);
void expect_least_rank(const Tensor& tensor, int rank, std::string_view role);
void expect_dims(const Tensor& tensor, const Dims& dims, std::string_view role);

int64_t integer_scalar(const Tensor& tensor, std::string_view role);
float real_scalar(const Tensor& tensor, std::string_view role);

/// A negative axis counts from the end. Fails when there is no such axis.
int resolve_axis(int64_t axis, int rank);
/// The dimensions from `begin` up to `end`.
Dims slice(const Dims& dims, int begin, int end);
Dims joined(Dims first, const Dims& second);
/// A tensor whose every element is the scalar.
Tensor filled(const Dims& dims, const Tensor& scalar);

/// A tensor seen as [outer, length, inner] around one axis.
struct AroundAxis {
  AroundAxis(const Dims& dims, int axis);
  int64_t outer;
  int64_t length;
  int64_t inner;
};

/// The facts of a node's only output.
Facts shaped(Shape shape);
/// The shape function of ops whose output has the shape of their first input.
Facts like_first_input(const ShapeCall& call);
/// The dimensions of a shape that must have this rank.
Dims dims_at_rank(const Shape& shape, int rank);
/// What is known of the elements of a short integer scalar or vector.
std::optional<KnownElements> known_elements(const TensorFacts& facts);
/// One of those elements as a dimension.
int64_t known_dim(const TensorFacts& facts, size_t index = 0);

}  // namespace graft::numeric
