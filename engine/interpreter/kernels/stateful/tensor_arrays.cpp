#include <unordered_set>

#include "engine/interpreter/kernels/stateful/parts.h"
#include "engine/interpreter/kernels/stateful/sequence.h"
#include "engine/tensor/convert.h"

namespace graft::stateful {
namespace {

/// Changed in place. The float "flow" that its ops pass on only orders them.
class TensorArray : public Resource {
 public:
  explicit TensorArray(const KernelCall& call)
      : dtype(call.attr("dtype").dtype()),
        element_shape(call.attr("element_shape").shape()),
        grows(call.attr("dynamic_size").boolean()),
        clears_after_read_(call.attr("clear_after_read").boolean()),
        has_one_shape_(call.attr("identical_element_shapes").boolean()) {
    elements.resize(to_integer(call.input(0)));
  }

  void write_element(int64_t index, const Tensor& value) {
    if (value.dtype() != dtype) fail("the array holds {}, not {}", to_string(dtype), describe_type(value));
    if (grows && index >= elements.size()) elements.resize(index + 1);
    const Shape merged = merged_element_shape(element_shape, value.dims());
    if (has_one_shape_) element_shape = merged;
    if (read_.contains(index)) fail("element {} cannot be written after it was read", index);
    if (elements.at(index).valid()) fail("element {} cannot be written twice", index);
    elements.set(index, value);
  }

  Tensor read_element(int64_t index) {
    const Tensor value = elements.at(index);
    if (!read_.insert(index).second && clears_after_read_)
      fail("element {} was cleared by an earlier read", index);
    if (clears_after_read_) elements.set(index, {});
    return value.valid() ? value : unset_element(dtype, element_shape);
  }

  const DType dtype;
  Shape element_shape;
  const bool grows;
  TensorSequence elements;

 private:
  bool clears_after_read_;
  bool has_one_shape_;
  std::unordered_set<int64_t> read_;
};

std::shared_ptr<TensorArray> array_of(const KernelCall& call) {
  std::shared_ptr<TensorArray> array = object_at<TensorArray>(call, 0, "a tensor array");
  const DType expected =
      call.node.op->find_attr("dtype") != nullptr ? call.attr("dtype").dtype() : array->dtype;
  if (expected != array->dtype)
    fail("the array holds {}, not {}", to_string(array->dtype), to_string(expected));
  return array;
}

Tensors new_array(const KernelCall& call) {
  return {Tensor::of_object(DType::resource, std::make_shared<TensorArray>(call)), Tensor::scalar(0.0F)};
}

Tensors write_to_array(const KernelCall& call) {
  array_of(call)->write_element(to_integer(call.input(1)), call.input(2));
  return {call.input(3)};
}

Tensors read_from_array(const KernelCall& call) {
  return {array_of(call)->read_element(to_integer(call.input(1)))};
}

Tensors scatter_into_array(const KernelCall& call) {
  const Tensors rows = unstack_elements(call.input(2));
  if (call.input(1).dims() != Dims{std::ssize(rows)}) {
    fail("{} cannot place the rows of {}", describe_type(call.input(1)), describe_type(call.input(2)));
  }
  const std::shared_ptr<TensorArray> array = array_of(call);
  const std::vector<int64_t> indices = to_integers(call.input(1));
  for (size_t i = 0; i < rows.size(); ++i) array->write_element(indices[i], rows[i]);
  return {call.input(3)};
}

Tensors gather_from_array(const KernelCall& call) {
  const std::shared_ptr<TensorArray> array = array_of(call);
  array->element_shape = merged_element_shape(array->element_shape, call.attr("element_shape").shape());
  if (call.input(1).rank() != 1) fail("the indices must be a vector, not {}", describe_type(call.input(1)));
  Tensors rows;
  for (const int64_t index : to_integers(call.input(1))) rows.push_back(array->read_element(index));
  return {stack_elements(rows, array->dtype, array->element_shape)};
}

Tensors split_into_array(const KernelCall& call) {
  const std::shared_ptr<TensorArray> array = array_of(call);
  const Tensors parts = split_elements(call.input(1), call.input(2));
  if (array->elements.size() > std::ssize(parts))
    fail("{} lengths cannot fill an array of {}", parts.size(), array->elements.size());
  for (int64_t i = 0; i < std::ssize(parts); ++i) array->write_element(i, parts[i]);
  return {call.input(3)};
}

Tensors concat_array(const KernelCall& call) {
  const std::shared_ptr<TensorArray> array = array_of(call);
  Tensors parts;
  for (int64_t i = 0; i < array->elements.size(); ++i) parts.push_back(array->read_element(i));
  return concat_elements(parts, array->dtype, call.attr("element_shape_except0").shape());
}

Tensors array_size(const KernelCall& call) {
  return {Tensor::scalar(static_cast<int32_t>(array_of(call)->elements.size()))};
}

/// The handle's shape is left open, since TensorFlow gives it two elements.
std::vector<TensorFacts> new_array_facts(const ShapeCall& call) {
  return {{.content_shape = call.attr("element_shape").shape()}, {.shape = Shape::scalar()}};
}

std::vector<TensorFacts> array_flow_shape(const ShapeCall& call) { return shaped(call.shape(3)); }
std::vector<TensorFacts> array_element_shape(const ShapeCall& call) {
  return shaped(call.input(0).content_shape);
}

std::vector<TensorFacts> gathered_array_shape(const ShapeCall& call) {
  const Shape element = merged_element_shape(call.input(0).content_shape, call.attr("element_shape").shape());
  return shaped(Shape{call.shape(1).dim(0)}.concatenate(element));
}

std::vector<TensorFacts> joined_array_shapes(const ShapeCall& call) {
  return {{.shape = Shape{unknown_dim}.concatenate(call.attr("element_shape_except0").shape())},
          {.shape = Shape::of_rank(1)}};
}

}  // namespace

std::vector<Kernel> tensor_array_kernels() {
  return {
      {"TensorArrayCloseV3", no_results, unknown_outputs, untouched},
      {"TensorArrayConcatV3", concat_array, joined_array_shapes, untouched},
      {"TensorArrayGatherV3", gather_from_array, gathered_array_shape, untouched},
      {"TensorArrayReadV3", read_from_array, array_element_shape, untouched},
      {"TensorArrayScatterV3", scatter_into_array, array_flow_shape, untouched},
      {"TensorArraySizeV3", array_size, scalar_output, untouched},
      {"TensorArraySplitV3", split_into_array, array_flow_shape, untouched},
      {"TensorArrayV3", new_array, new_array_facts, untouched},
      {"TensorArrayWriteV3", write_to_array, array_flow_shape, untouched},
  };
}

}  // namespace graft::stateful
