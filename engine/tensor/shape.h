#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace graft {

using Dims = std::vector<int64_t>;
constexpr int64_t unknown_dim = -1;

/// Fails on a negative dimension, on too many, and on overflow.
int64_t element_count(const Dims& dims);

/// What is known of a tensor's dimensions: possibly not all of them, or not even their number.
class Shape {
 public:
  /// Of unknown rank.
  Shape() = default;
  Shape(Dims dims) : dims_(std::move(dims)) {}
  Shape(std::initializer_list<int64_t> dims) : dims_(dims) {}
  static Shape scalar() { return Dims{}; }
  static Shape of_rank(int rank) { return Dims(rank, unknown_dim); }

  bool has_rank() const { return dims_.has_value(); }
  /// -1 when unknown.
  int rank() const { return dims_ ? static_cast<int>(dims_->size()) : -1; }
  /// Fails when the rank is unknown.
  const Dims& dims() const;
  /// A negative axis counts from the end. Unknown when the rank is; fails when there is no such axis.
  int64_t dim(int64_t axis) const;
  bool is_fully_known() const;

  /// Whether one tensor could have both shapes.
  bool is_compatible_with(const Shape& other) const;
  /// What the two say together; nothing when they contradict each other.
  std::optional<Shape> merge(const Shape& other) const;
  /// What holds for a tensor that has either shape.
  Shape relax(const Shape& other) const;
  Shape concatenate(const Shape& other) const;

  bool operator==(const Shape&) const = default;

 private:
  std::optional<Dims> dims_;
};

/// "[2, ?, 3]", or "?" for an unknown rank.
std::string to_string(const Shape& shape);

/// The shape of an elementwise result, as NumPy broadcasts; nothing when the two cannot fit.
std::optional<Shape> broadcast(const Shape& a, const Shape& b);

}  // namespace graft
