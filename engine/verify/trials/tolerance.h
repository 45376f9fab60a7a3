#pragma once

#include <optional>

#include "engine/tensor/tensor.h"
#include "engine/verify/trials/verdict.h"

namespace graft {

/// How far a float may be from the reference's. Everything else must be equal.
struct Tolerance {
  /// In units of the type's precision, relative to the element's magnitude plus the tensor's typical one.
  double units = 0;
  /// The same for the 16-bit types, which kernels round only once.
  double short_units = 0;
  /// Relative to the tensor's largest magnitude, or to `least_peak` if that is more.
  double of_peak = 0;
  double least_peak = 0;
  /// As users give them: |a - b| <= atol + rtol * |a|.
  double rtol = 0;
  double atol = 0;
  /// Whether the sides may round differently. A finite value may then replace an overflow, and a
  /// difference is not held against inputs on which rounding alone makes one as large.
  bool rounds = false;
  /// By how much, relatively, an approximation may be off where rounding alone would be.
  double approximation = 0;

  /// Between the two sides of one firing.
  static Tolerance of_rounded_firing() { return {.units = 128, .short_units = 4, .rounds = true}; }
  /// Between two whole models, in which errors add up.
  static Tolerance of_rounded_model() { return {.units = 1024, .short_units = 16, .rounds = true}; }
};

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
  /// Whether a finite element of the reference became NaN or infinite, and whether the reverse happened.
  bool overflows = false;
  bool replaces_nan = false;
  /// The root mean square of the reference's finite elements.
  double scale = 0;
};

/// `coarsest` is the least precise float type in which the reference did arithmetic, if it did any.
Comparison compare_tensors(const Tensor& expected, const Tensor& actual, const Tolerance& tolerance,
                           DType coarsest = DType::invalid);

/// The largest finite magnitude in a float tensor; 0 for any other.
double peak_of(const Tensor& tensor);

}  // namespace graft
