#pragma once

#include <string_view>

#include "engine/tensor/tensor.h"

// Values as users type them, for `--feed` and `--bind`.

namespace graft {

/// Whether the text is the path of an array, and so no literal.
inline bool names_an_array_file(std::string_view text) { return text.ends_with(".npy"); }

/// From 5, [[1.5, nan]], true, ['a', 'b'] or bare text. With an invalid `dtype`, the text decides the type.
Tensor parse_feed_literal(std::string_view text, DType dtype);

/// Numbers as another type of number, where that loses no more than a float's precision. Anything else is
/// returned as it is.
Tensor converted_feed(const Tensor& value, DType dtype);

}  // namespace graft
