#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "engine/interpreter/kernel.h"

// Checks and arithmetic on shapes and integers that are only partly known. A check fails only on what
// is known to be wrong.

namespace graft::structural {

using MaybeInteger = std::optional<int64_t>;
using MaybeIntegers = std::vector<MaybeInteger>;

/// The elements in row-major order; nothing when even their number is unknown.
std::optional<MaybeIntegers> known_elements(const TensorFacts& facts);
/// The same for an input that must be a vector, of `length` if that is known. `what` names it in errors.
std::optional<MaybeIntegers> known_vector(const TensorFacts& facts, std::string_view what,
                                          int64_t length = unknown_dim);
/// Nothing unless every element is known.
std::optional<Dims> all_known(const std::optional<MaybeIntegers>& elements);
/// Of an input that must hold one element, whatever its rank.
MaybeInteger known_single(const TensorFacts& facts, std::string_view what);
MaybeInteger known_scalar(const TensorFacts& facts, std::string_view what);
/// The shape that a vector of sizes spells.
Shape spelled_shape(const TensorFacts& sizes, std::string_view what);

/// The dimensions of a shape that must have this rank.
Dims with_rank(const Shape& shape, int64_t rank, std::string_view what);
void expect_rank(const Shape& shape, int64_t rank, std::string_view what);
void expect_min_rank(const Shape& shape, int64_t rank, std::string_view what);
/// Of two that must be equal.
Shape same_shape(const Shape& a, const Shape& b, std::string_view what);
int64_t same_dim(int64_t a, int64_t b, std::string_view what);

/// The number of entries and the rank of a sparse tensor, after checking that its three parts agree.
Dims sparse_extent(const Shape& indices, const Shape& values, const Shape& shape);

/// In [0, rank), counting a negative axis from the end.
int resolve_axis(int64_t axis, int64_t rank);
/// Unknown if it is; fails if it is negative.
int64_t as_dim(MaybeInteger size, std::string_view what);
/// These four fail on overflow, and the last also on a remainder.
int64_t add_dims(int64_t a, int64_t b);
int64_t multiply_dims(int64_t a, int64_t b);
int64_t product(const Dims& dims);
int64_t divide_dim(int64_t dim, int64_t divisor, std::string_view what);

Dims dims_between(const Dims& dims, int64_t first, int64_t end);
Dims dims_from(const Dims& dims, int64_t first);
Dims joined(Dims front, const Dims& back);

}  // namespace graft::structural
