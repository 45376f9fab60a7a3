#pragma once

#include <optional>

#include "engine/tensor/tensor.h"
#include "engine/verify/trials/verdict.h"

namespace graft {

/// Beyond this fraction of an output's largest magnitude, agreement would mean nothing.
constexpr double most_drift = 0.25;

/// How far a float may be from the reference's. Everything else must be equal.
struct Tolerance {
  /// In units of the type's precision, relative to the element's own magnitude. Unless 0, an element may also
  /// be off by as much as the reference's own rounding moves it (noise.h).
  double units = 0;
  /// The same for the 16-bit types, which kernels round only once.
  double short_units = 0;
  /// Relative to the tensor's largest magnitude, or to `least_peak` if that is more.
  double of_peak = 0;
  double least_peak = 0;
  /// As users give them: |a - b| <= atol + rtol * |a|.
  double rtol = 0;
  double atol = 0;
  /// Whether the sides may compute in other ways. Another value may then replace an overflow, and a near tie
  /// may fall otherwise.
  bool rounds = false;
  /// Adds the tensor's typical magnitude to each element's. That needs no runs to measure rounding, but lets
  /// large elements hide errors in small ones, so no verdict of `equivalent` rests on it.
  bool is_rough = false;
  /// Whether `of_peak` only estimates how the errors of many firings add up, and is no rule's promise.
  bool is_estimate = false;

  /// Between the two sides of one firing.
  static Tolerance of_rounded_firing() { return {.units = 128, .short_units = 4, .rounds = true}; }
  /// Between two whole models, in which errors add up.
  static Tolerance of_rounded_model() { return {.units = 1024, .short_units = 4, .rounds = true}; }

  Tolerance rough() const {
    Tolerance tolerance = *this;
    tolerance.is_rough = true;
    return tolerance;
  }
};

/// Its units, as a fraction of an element of this type.
double relative_tolerance(const Tolerance& tolerance, DType dtype);
/// For a verdict on outputs of which this float type is the least precise.
std::string describe(const Tolerance& tolerance, DType dtype);

/// The distance from 1 to the next value; 0 for a type that is not a float.
double precision_of(DType dtype);
/// TensorFlow flushes anything below this to zero, where the processor can.
double smallest_normal(DType dtype);

struct Comparison {
  /// Without its `output` and `trial`.
  std::optional<Difference> difference{};
  /// The largest absolute difference between finite elements.
  double max_error = 0;
  /// Whether there was any difference at all, however small.
  bool is_exact = true;
  /// Whether an element is finite in the reference, so that agreeing means something.
  bool has_finite_value = false;
  /// The flat indices of the elements that are beyond the tolerance.
  std::vector<int64_t> beyond{};
};

Comparison compare_tensors(const Tensor& expected, const Tensor& actual, const Tolerance& tolerance);
Difference difference_at(const Tensor& expected, const Tensor& actual, int64_t index);

/// A complex tensor as pairs of floats, along a new last axis. Any other stays as it is.
Tensor as_real(const Tensor& tensor);
/// The root mean square of a float tensor's finite elements, unless a few large ones alone make it.
double typical_magnitude(const Tensor& tensor);
/// The largest finite magnitude in a float tensor; 0 for any other.
double peak_of(const Tensor& tensor);

}  // namespace graft
