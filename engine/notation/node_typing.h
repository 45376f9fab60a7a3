#pragma once

#include <span>
#include <vector>

#include "engine/graph/node.h"

// From a node as it is written, in a graph or in a replacement, to a node as TensorFlow wants it.

namespace graft {

/// Among the sizes given to `group_inputs`: one tensor, not in brackets.
constexpr int single_input = -1;

/// How many tensors each of the op's arguments gets. `written` has the length of each bracketed list, and
/// `single_input` for the rest. An op with just one list argument needs no brackets: `ConcatV2(a, b, 0)`.
/// Fails, showing what the op takes, when they do not fit.
std::vector<int> group_inputs(const Op& op, std::span<const int> written);

/// Whether the op's input at this place is a list of tensors, so that `[1, 2]` there is not one constant.
bool takes_list_at(const Op& op, size_t place, size_t written_count);

struct InputType {
  /// Invalid when unknown. For a bare value, the type it has by itself: int32, float32, bool or string.
  DType dtype = DType::invalid;
  /// A bare value takes the type of its neighbour.
  bool is_bare = false;
};

/// Sets T, N and their like, and returns the type that each input must have. `groups` is from
/// `group_inputs`, and is ignored for an op without a signature. Fails on types that the op does not take.
std::vector<DType> settle_types(Node& node, std::span<const int> groups, std::span<const InputType> inputs);

/// Stands for a type that follows from `const _` alone, and so equals any other.
inline AttrValue any_type() { return AttrPlaceholder{"_"}; }

/// Fails if the node lacks an attribute that has no default.
void check_attrs_present(const Node& node);

/// The type that bare values have by themselves: int32 and float32 where they were read as wider numbers.
DType own_type(const Tensor& values);
/// Bare values as a tensor of this type. Fails where the type cannot hold them, as int32 cannot 0.5.
Tensor bare_as(const Tensor& values, DType dtype);

/// The value as the attribute's kind wants it: 1 for a float, a list for a shape, a name for a function.
/// Fails on an attribute that the op lacks and on a value that it does not allow.
AttrValue coerce_attr(const Op& op, std::string_view name, const AttrValue& value);

/// "Conv2D(input, filter)", "ConcatV2([values], axis)".
std::string describe_inputs(const Op& op);

/// Whether the types or the number of the inputs give the attribute, as they give T and N.
bool follows_from_inputs(const Op& op, std::string_view attr);

}  // namespace graft
