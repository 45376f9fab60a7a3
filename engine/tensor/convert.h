#pragma once

#include <string>
#include <vector>

#include "engine/tensor/tensor.h"

namespace graft {

/// Between numbers and bool, as TensorFlow's Cast does. Shares storage when the type is already right.
Tensor cast(const Tensor& tensor, DType dtype);

/// The elements of an integer tensor, such as axes or a shape.
std::vector<int64_t> to_integers(const Tensor& tensor);
/// The one element of an integer tensor.
int64_t to_integer(const Tensor& tensor);
/// The elements of a numeric or bool tensor.
std::vector<double> to_doubles(const Tensor& tensor);

/// One element as rule notation spells it: 1.5, -3, true, 'text'. A float reads back to the same bits.
std::string format_element(const Tensor& tensor, int64_t index);
/// Nested lists, cut short with "..." after `most` elements.
std::string format_values(const Tensor& tensor, int64_t most);
/// In single quotes, with Python's escapes.
std::string quoted_text(std::string_view text);

}  // namespace graft
