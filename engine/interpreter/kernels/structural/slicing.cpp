#include <algorithm>
#include <bit>

#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/convert.h"

namespace graft::structural {
namespace {

int64_t slice_length(int64_t dim, MaybeInteger begin, MaybeInteger size) {
  const int64_t first = as_dim(begin, "begin");
  const bool to_end = size == -1;
  const int64_t length = to_end ? unknown_dim : as_dim(size, "size");
  if (dim < 0 || first < 0) return length;
  if (first > dim || length > dim - first) {
    fail("a slice of size {} from {} reaches outside a dimension of {}", length, first, dim);
  }
  return to_end ? dim - first : length;
}

Shape slice_rule(const ShapeCall& call) {
  const auto sizes = known_vector(call.input(2), "size", call.shape(0).rank());
  if (!sizes) return {};
  const MaybeIntegers begins = *known_vector(call.input(1), "begin", std::ssize(*sizes));
  Dims dims = with_rank(call.shape(0), std::ssize(*sizes), "input");
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    dims[axis] = slice_length(dims[axis], begins[axis], (*sizes)[axis]);
  }
  return dims;
}

Tensor slice(const KernelCall& call, const Dims& result) {
  return sliced(call.input(0), to_integers(call.input(1)), result);
}

/// What a strided slice takes of one axis of its input.
struct AxisCut {
  int64_t length = unknown_dim;
  int64_t first = 0;
  int64_t stride = 1;
};

/// A slice as it is written, with an entry for each item between the brackets.
struct WrittenSlice {
  const Node& node;
  MaybeIntegers begins;
  MaybeIntegers ends;
  MaybeIntegers strides;

  bool marked(std::string_view mask, size_t item) const {
    return (node.attr(mask).integer() >> item & 1) != 0;
  }
};

struct SlicePlan {
  std::vector<AxisCut> cuts;
  Dims result;
};

AxisCut cut_index(const WrittenSlice& slice, size_t item, int64_t dim) {
  if (slice.strides[item].value_or(1) <= 0) fail("an index needs a positive stride");
  const MaybeInteger index = slice.begins[item];
  if (!index || dim < 0) return {.length = 1};
  if (*index < -dim || *index >= dim) fail("index {} is outside a dimension of {}", *index, dim);
  return {.length = 1, .first = *index < 0 ? *index + dim : *index};
}

AxisCut cut_range(const WrittenSlice& slice, size_t item, int64_t dim) {
  if (slice.strides[item] == 0) fail("a stride must not be zero");
  if (!slice.strides[item] || dim < 0) return {};
  const int64_t stride = *slice.strides[item];
  const int64_t low = stride > 0 ? 0 : -1;
  const int64_t high = dim + low;
  const auto bound = [&](bool is_open, MaybeInteger given, int64_t open) -> MaybeInteger {
    if (is_open) return open;
    if (!given) return std::nullopt;
    return std::clamp(*given < 0 ? *given + dim : *given, low, high);
  };
  const MaybeInteger first =
      bound(slice.marked("begin_mask", item), slice.begins[item], stride > 0 ? low : high);
  const MaybeInteger end = bound(slice.marked("end_mask", item), slice.ends[item], stride > 0 ? high : low);
  if (!first || !end) return {};
  const int64_t distance = *end - *first;
  if (distance == 0 || (distance < 0) != (stride < 0)) return {.length = 0};
  const int64_t length = distance / stride + (distance % stride != 0 ? 1 : 0);
  // A stride that is never taken may be large enough to overflow.
  return {length, *first, length > 1 ? stride : 1};
}

SlicePlan plan_slice(const WrittenSlice& slice, const Dims& dims) {
  const size_t items = slice.strides.size();
  if (items >= 32) fail("a slice may have 31 items, not {}", items);
  if (std::popcount(static_cast<uint32_t>(slice.node.attr("ellipsis_mask").integer())) > 1) {
    fail("a slice may have only one ellipsis");
  }
  size_t named_axes = 0;
  for (size_t item = 0; item < items; ++item) {
    if (!slice.marked("ellipsis_mask", item) && !slice.marked("new_axis_mask", item)) ++named_axes;
  }
  if (named_axes > dims.size()) fail("{} indices are too many for shape {}", named_axes, to_string(dims));

  SlicePlan plan;
  const auto take = [&](const AxisCut& cut) {
    plan.cuts.push_back(cut);
    plan.result.push_back(cut.length);
  };
  for (size_t item = 0; item < items; ++item) {
    if (slice.marked("ellipsis_mask", item)) {
      for (size_t i = named_axes; i < dims.size(); ++i) take({.length = dims[plan.cuts.size()]});
    } else if (slice.marked("new_axis_mask", item)) {
      plan.result.push_back(1);
    } else if (slice.marked("shrink_axis_mask", item)) {
      plan.cuts.push_back(cut_index(slice, item, dims[plan.cuts.size()]));
    } else {
      take(cut_range(slice, item, dims[plan.cuts.size()]));
    }
  }
  while (plan.cuts.size() < dims.size()) take({.length = dims[plan.cuts.size()]});
  return plan;
}

Shape strided_slice_rule(const ShapeCall& call) {
  const auto strides = known_vector(call.input(3), "strides");
  if (!strides || !call.shape(0).has_rank()) return {};
  const WrittenSlice slice{call.node, *known_vector(call.input(1), "begin", std::ssize(*strides)),
                           *known_vector(call.input(2), "end", std::ssize(*strides)), *strides};
  return plan_slice(slice, call.shape(0).dims()).result;
}

/// The elements that a strided slice selects, as a block of its first input.
struct SelectedBlock {
  Dims block;
  Layout layout;
  Dims result;
};

SelectedBlock select_block(const KernelCall& call) {
  const auto listed = [&](size_t slot) { return *known_elements({.value = call.input(slot)}); };
  const Dims& dims = call.input(0).dims();
  SlicePlan plan = plan_slice({call.node, listed(1), listed(2), listed(3)}, dims);
  SelectedBlock selected{{}, layout_of(dims), std::move(plan.result)};
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    selected.block.push_back(plan.cuts[axis].length);
    selected.layout.offset += plan.cuts[axis].first * selected.layout.strides[axis];
    selected.layout.strides[axis] *= plan.cuts[axis].stride;
  }
  return selected;
}

Tensor strided_slice(const KernelCall& call, const Dims& result) {
  const SelectedBlock selected = select_block(call);
  return extract_block(selected.block, call.input(0), selected.layout).reshaped(result);
}

Shape slice_update_rule(const ShapeCall& call) {
  strided_slice_rule(call);
  return call.shape(0);
}

Tensor slice_update(const KernelCall& call, const Dims& /*result*/) {
  const SelectedBlock selected = select_block(call);
  if (product(selected.block) == 0) return call.input(0);
  Dims given = call.input(4).dims();
  while (given.size() > selected.result.size() && given[0] == 1) given.erase(given.begin());
  if (broadcast(given, selected.result) != Shape(selected.result)) {
    fail("cannot assign {} to a slice of shape {}", describe_type(call.input(4)), to_string(selected.result));
  }
  const Tensor value = broadcast_to(call.input(4).reshaped(given), selected.result);
  Tensor output = copy_of(call.input(0));
  copy_block(selected.block, value, layout_of(selected.block), output, selected.layout);
  return output;
}

}  // namespace

Kernels slicing_kernels() {
  return {
      carrying_elements(Moved::first, shaped("Slice", slice_rule, slice)),
      carrying_elements(Moved::first, shaped("StridedSlice", strided_slice_rule, strided_slice)),
      shaped("TensorStridedSliceUpdate", slice_update_rule, slice_update),
  };
}

}  // namespace graft::structural
