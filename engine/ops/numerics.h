#pragma once

#include "engine/ops/op.h"

namespace graft {

/// How far two right implementations of an op may differ, from least to most.
enum class Rounding {
  /// It only moves, selects or compares values.
  none,
  /// IEEE 754 fixes every bit.
  fixed,
  /// A function such as Exp, whose last bits depend on the instructions used.
  last_bits,
  /// It adds up many terms, in an order that TensorFlow leaves open.
  summation,
};
Rounding rounding_of(const Op& op);

/// Flattens out, so that its result may say nothing of its input: Softmax, Sigmoid and Tanh.
bool saturates(const Op& op);
/// Gives an infinity for a small input, such as 0, without anything having overflowed.
bool has_pole(const Op& op);

}  // namespace graft
