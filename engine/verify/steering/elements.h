#pragma once

#include <limits>
#include <map>
#include <span>
#include <string>
#include <variant>

#include "engine/graph/node.h"

// Single elements of tensors, whatever their type.

namespace graft {

/// Holds every int64 and every double exactly. A bool is 0 or 1.
using Number = long double;
using Element = std::variant<Number, std::string>;
/// New values for some elements of a tensor, by flat index.
using Edits = std::map<int64_t, Element>;

constexpr Number infinite = std::numeric_limits<Number>::infinity();

/// Both ends included.
struct Range {
  Number low = -infinite;
  Number high = infinite;

  bool contains(Number number) const { return low <= number && number <= high; }
  bool meets(const Range& other) const { return low <= other.high && other.low <= high; }
};

/// Without the bound itself.
Range below(Number bound);
Range above(Number bound);

/// Real numbers and bool.
bool holds_numbers(DType dtype);
Range range_of_type(DType dtype);

Number number_at(const Tensor& tensor, int64_t index);
Element element_at(const Tensor& tensor, int64_t index);
/// A text counts as the number that it spells, or else as zero.
Number as_number(const Element& element);
std::string as_text(const Element& element);
/// Zero for equal elements, two NaNs included. It grows slowly, so that a sum of many is not just the worst.
double distance(const Element& a, const Element& b);

/// Each element becomes the nearest that the type has.
Tensor tensor_of(DType dtype, const Dims& dims, std::span<const Element> elements);
Tensor edited(const Tensor& tensor, const Edits& edits);

/// The dimensions in which an elementwise op takes a list of values for this input.
Dims elementwise_dims(const Node& node, size_t slot, size_t count);
/// The element of `operand` that broadcasting brings to this place in a result of these dimensions.
int64_t broadcast_index(const Tensor& operand, const Tensor& result, int64_t index);

}  // namespace graft
