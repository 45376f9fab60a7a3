#include <algorithm>

#include "engine/base/limits.h"
#include "engine/interpreter/kernels/stateful/parts.h"
#include "engine/interpreter/kernels/stateful/sequence.h"
#include "engine/tensor/convert.h"

namespace graft::stateful {
namespace {

/// A value: each op that changes a list gives a new one.
struct TensorList : TensorObject {
  DType dtype = DType::invalid;
  Shape element_shape;
  /// Negative for no bound.
  int64_t most_elements = -1;
  TensorSequence elements;

  void put(int64_t index, const Tensor& element) {
    merged_element_shape(element_shape, element.dims());
    elements.set(index, element);
  }
};

/// The scalar -1 stands for an unknown rank.
Shape element_shape_in(const Tensor& tensor) {
  const Dims dims = to_integers(tensor);
  if (tensor.rank() == 0 && dims.front() == unknown_dim) return {};
  if (tensor.rank() != 1 || std::ranges::any_of(dims, [](int64_t dim) { return dim < unknown_dim; })) {
    fail("{} is no element shape", format_values(tensor, limits::rank));
  }
  return dims;
}

TensorList new_list(const KernelCall& call, size_t shape_slot) {
  TensorList list;
  list.dtype = call.attr("element_dtype").dtype();
  list.element_shape = element_shape_in(call.input(shape_slot));
  return list;
}

TensorList list_of(const KernelCall& call) {
  TensorList list = *object_at<TensorList>(call, 0, "a tensor list");
  const AttrValue* expected =
      call.node.op->find_attr("element_dtype") != nullptr ? &call.attr("element_dtype") : nullptr;
  if (expected != nullptr && expected->dtype() != list.dtype) {
    fail("the list holds {}, not {}", to_string(list.dtype), to_string(expected->dtype()));
  }
  return list;
}

Tensor as_variant(TensorList list) {
  return Tensor::of_object(DType::variant, std::make_shared<TensorList>(std::move(list)));
}

Tensor filled_with(TensorList list, const Tensors& elements) {
  list.elements.resize(std::ssize(elements));
  for (int64_t i = 0; i < std::ssize(elements); ++i) list.put(i, elements[i]);
  return as_variant(std::move(list));
}

Shape asked_element_shape(const TensorList& list, const Tensor& asked) {
  return merged_element_shape(list.element_shape, element_shape_in(asked));
}

Tensors empty_list(const KernelCall& call) {
  TensorList list = new_list(call, 0);
  list.most_elements = to_integer(call.input(1));
  return {as_variant(list)};
}

Tensors reserve_list(const KernelCall& call) {
  TensorList list = new_list(call, 0);
  list.elements.resize(to_integer(call.input(1)));
  return {as_variant(list)};
}

Tensors list_from_tensor(const KernelCall& call) {
  const TensorList list = new_list(call, 1);
  merged_element_shape(list.element_shape, without_first_axis(call.input(0).dims()));
  return {filled_with(list, unstack_elements(call.input(0)))};
}

Tensors split_into_list(const KernelCall& call) {
  return {filled_with(new_list(call, 1), split_elements(call.input(0), call.input(2)))};
}

Tensor scattered_into(TensorList list, const Tensor& tensor, const Tensor& indices, bool may_grow) {
  const Tensors elements = unstack_elements(tensor);
  if (indices.dims() != Dims{tensor.dim(0)})
    fail("{} cannot place the rows of {}", describe_type(indices), describe_type(tensor));
  const std::vector<int64_t> places = to_integers(indices);
  for (size_t i = 0; i < places.size(); ++i) {
    if (may_grow) list.elements.resize(std::max(list.elements.size(), places[i] + 1));
    list.put(places[i], elements[i]);
  }
  return as_variant(std::move(list));
}

Tensors scatter_into_new_list(const KernelCall& call) {
  TensorList list = new_list(call, 2);
  const int64_t size = call.inputs.size() > 3 ? to_integer(call.input(3)) : -1;
  if (size != -1) list.elements.resize(size);
  return {scattered_into(list, call.input(0), call.input(1), size == -1)};
}

Tensors scatter_into_list(const KernelCall& call) {
  return {scattered_into(list_of(call), call.input(1), call.input(2), true)};
}

Tensors set_list_item(const KernelCall& call) {
  TensorList list = list_of(call);
  const int64_t index = to_integer(call.input(1));
  if (call.attr("resize_if_index_out_of_bounds").boolean())
    list.elements.resize(std::max(list.elements.size(), index + 1));
  list.put(index, call.input(2));
  return {as_variant(list)};
}

Tensors get_list_item(const KernelCall& call) {
  const TensorList list = list_of(call);
  const Tensor item = list.elements.at(to_integer(call.input(1)));
  if (item.valid()) return {item};
  Shape shape = asked_element_shape(list, call.input(2));
  for (const Tensor& other : shape.is_fully_known() ? Tensors() : list.elements.all()) {
    if (other.valid()) shape = merged_element_shape(shape, other.dims());
  }
  return {unset_element(list.dtype, shape)};
}

Tensors push_onto_list(const KernelCall& call) {
  TensorList list = list_of(call);
  const int64_t size = list.elements.size();
  if (size == list.most_elements) fail("the list is full with {} elements", size);
  list.elements.resize(size + 1);
  list.put(size, call.input(1));
  return {as_variant(list)};
}

Tensors pop_from_list(const KernelCall& call) {
  TensorList list = list_of(call);
  if (list.elements.size() == 0) fail("the list is empty");
  Tensor last = list.elements.at(list.elements.size() - 1);
  if (!last.valid()) last = unset_element(list.dtype, asked_element_shape(list, call.input(1)));
  list.elements.resize(list.elements.size() - 1);
  return {as_variant(list), last};
}

Tensors resize_list(const KernelCall& call) {
  TensorList list = list_of(call);
  list.elements.resize(to_integer(call.input(1)));
  return {as_variant(list)};
}

Tensors stack_list(const KernelCall& call) {
  const TensorList list = list_of(call);
  const int64_t expected = call.attr("num_elements").integer();
  if (expected != -1 && expected != list.elements.size())
    fail("the list has {} elements, not {}", list.elements.size(), expected);
  return {stack_elements(list.elements.all(), list.dtype, asked_element_shape(list, call.input(1)))};
}

Tensors gather_from_list(const KernelCall& call) {
  const TensorList list = list_of(call);
  Tensors elements;
  for (const int64_t index : to_integers(call.input(1))) elements.push_back(list.elements.at(index));
  return {stack_elements(elements, list.dtype, asked_element_shape(list, call.input(2)))};
}

Tensors concat_list(const KernelCall& call) {
  const TensorList list = list_of(call);
  const bool is_v2 = call.inputs.size() > 1;
  const Shape asked = is_v2 ? element_shape_in(call.input(1)) : call.attr("element_shape").shape();
  Shape row_shape = merged_element_shape(without_first_axis(list.element_shape), without_first_axis(asked));
  Tensors elements = list.elements.all();
  std::optional<Shape> common;
  for (const Tensor& element : elements) {
    if (!element.valid()) continue;
    row_shape = merged_element_shape(row_shape, without_first_axis(element.dims()));
    common = common ? common->relax(element.dims()) : element.dims();
  }
  // An element that was never set is as long as declared, or as all the others, or as `leading_dims` says.
  const int64_t length =
      std::max({list.element_shape.dim(0), asked.dim(0), common ? common->dim(0) : unknown_dim});
  const Dims leading = is_v2 ? to_integers(call.input(2)) : Dims{};
  for (size_t i = 0; i < elements.size(); ++i) {
    const int64_t rows = length == unknown_dim && i < leading.size() ? leading[i] : length;
    if (!elements[i].valid()) elements[i] = unset_element(list.dtype, Shape{rows}.concatenate(row_shape));
  }
  return concat_elements(elements, list.dtype, row_shape);
}

Tensors list_length(const KernelCall& call) {
  return {Tensor::scalar(static_cast<int32_t>(list_of(call).elements.size()))};
}

Tensors list_element_shape(const KernelCall& call) {
  const Shape shape = list_of(call).element_shape;
  const Tensor dims =
      shape.has_rank() ? Tensor::of({shape.rank()}, shape.dims()) : Tensor::scalar(unknown_dim);
  return {cast(dims, call.attr("shape_type").dtype())};
}

InferShapes new_list_facts(size_t shape_slot) {
  return [shape_slot](const ShapeCall& call) -> std::vector<TensorFacts> {
    return {{.shape = Shape::scalar(), .content_shape = shape_held_by(call.input(shape_slot))}};
  };
}

std::vector<TensorFacts> unstacked_list_facts(const ShapeCall& call) {
  merged_element_shape(shape_held_by(call.input(1)), without_first_axis(call.shape(0)));
  return new_list_facts(1)(call);
}

std::vector<TensorFacts> changed_list_facts(const ShapeCall& call) {
  const Shape& content = call.input(0).content_shape;
  return {{.shape = Shape::scalar(), .content_shape = content}, {.shape = content}};
}

std::vector<TensorFacts> list_item_shape(const ShapeCall& call) {
  return shaped(call.input(0).content_shape);
}

std::vector<TensorFacts> stacked_list_shape(const ShapeCall& call) {
  const Shape element = merged_element_shape(call.input(0).content_shape, shape_held_by(call.input(1)));
  return shaped(Shape{std::max(unknown_dim, call.attr("num_elements").integer())}.concatenate(element));
}

std::vector<TensorFacts> gathered_list_shape(const ShapeCall& call) {
  const Shape element = merged_element_shape(call.input(0).content_shape, shape_held_by(call.input(2)));
  return shaped(Shape{call.shape(1).rank() == 1 ? call.shape(1).dim(0) : unknown_dim}.concatenate(element));
}

std::vector<TensorFacts> joined_list_shapes(const ShapeCall& call) {
  return {{.shape = Shape{unknown_dim}.concatenate(without_first_axis(call.input(0).content_shape))},
          {.shape = Shape::of_rank(1)}};
}

}  // namespace

std::vector<Kernel> tensor_list_kernels() {
  return {
      {"EmptyTensorList", empty_list, new_list_facts(0), untouched},
      {"TensorListConcat", concat_list, joined_list_shapes, untouched},
      {"TensorListConcatV2", concat_list, joined_list_shapes, untouched},
      {"TensorListElementShape", list_element_shape, unknown_outputs, untouched},
      {"TensorListFromTensor", list_from_tensor, unstacked_list_facts, untouched},
      {"TensorListGather", gather_from_list, gathered_list_shape, untouched},
      {"TensorListGetItem", get_list_item, list_item_shape, untouched},
      {"TensorListLength", list_length, scalar_output, untouched},
      {"TensorListPopBack", pop_from_list, changed_list_facts, untouched},
      {"TensorListPushBack", push_onto_list, changed_list_facts, untouched},
      {"TensorListReserve", reserve_list, new_list_facts(0), untouched},
      {"TensorListResize", resize_list, changed_list_facts, untouched},
      {"TensorListScatter", scatter_into_new_list, new_list_facts(2), untouched},
      {"TensorListScatterIntoExistingList", scatter_into_list, changed_list_facts, untouched},
      {"TensorListScatterV2", scatter_into_new_list, new_list_facts(2), untouched},
      {"TensorListSetItem", set_list_item, changed_list_facts, untouched},
      {"TensorListSplit", split_into_list, new_list_facts(1), untouched},
      {"TensorListStack", stack_list, stacked_list_shape, untouched},
  };
}

}  // namespace graft::stateful
