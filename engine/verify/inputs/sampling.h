#pragma once

#include "engine/base/random.h"
#include "engine/verify/inputs/domain.h"

namespace graft {

/// The kind of numbers that one trial feeds.
enum class Style {
  /// Standard normal, with some zeros and repeats.
  mixed,
  /// A few multiples of one half: many zeros and ties, also between tensors.
  ties,
  /// In (0, 1], and small positive integers: what most ops accept.
  small_positive,
  negative,
  large,
  tiny,
  /// At and around the constants that the tensor is compared with, all at the same one.
  thresholds,
  /// Of magnitudes far apart, at which Exp overflows but a few products do not.
  wide,
  /// Also the ends of the type's range, and infinities.
  extreme,
};

/// Whether `draw_tensor` can make tensors of this type.
bool can_draw(DType dtype);
/// Where the domain and the style conflict, the domain wins.
Tensor draw_tensor(DType dtype, const Dims& dims, const Domain& domain, Style style, Random& random);

}  // namespace graft
