#pragma once

#include <vector>

#include "engine/graph/model.h"

namespace graft {

/// The sizes above 1 among the dimensions of the Placeholders and constants, largest first.
std::vector<int64_t> sizes_in(const Model& model);

/// Under other dimensions of the same rank: cut off where they are smaller, repeated where larger.
Tensor resized(const Tensor& tensor, const Dims& dims);
/// With every dimension of one size given another.
Tensor resized(const Tensor& tensor, int64_t from, int64_t to);
/// The same for all Placeholders and constants, and for the constants that spell a shape.
Model resized(Model model, int64_t from, int64_t to);

}  // namespace graft
