#include "engine/interpreter/kernels/stateful/parts.h"
#include "engine/tensor/convert.h"

namespace graft::stateful {
namespace {

struct TensorStack : Resource {
  /// Negative for no bound.
  int64_t most_elements = -1;
  Tensors elements;
};

struct OptionalTensors : TensorObject {
  std::optional<Tensors> components;
};

Tensors as_declared(const Node& node, Tensors outputs) {
  if (std::ssize(outputs) != output_count(node))
    fail("there are {} values instead of {}", outputs.size(), *output_count(node));
  for (int port = 0; port < std::ssize(outputs); ++port) {
    const DType declared = output_dtype(node, port);
    if (outputs[port].dtype() != declared)
      fail("the value is {}, not {}", describe_type(outputs[port]), to_string(declared));
  }
  return outputs;
}

Tensors new_stack(const KernelCall& call) {
  const auto stack = std::make_shared<TensorStack>();
  stack->most_elements = to_integer(call.input(0));
  return {Tensor::of_object(DType::resource, stack)};
}

Tensors push_onto_stack(const KernelCall& call) {
  const auto stack = object_at<TensorStack>(call, 0, "a stack");
  if (std::ssize(stack->elements) == stack->most_elements)
    fail("the stack is full with {} elements", stack->most_elements);
  return {stack->elements.emplace_back(call.input(1))};
}

Tensors pop_from_stack(const KernelCall& call) {
  const auto stack = object_at<TensorStack>(call, 0, "a stack");
  if (stack->elements.empty()) fail("the stack is empty");
  Tensors top = {stack->elements.back()};
  stack->elements.pop_back();
  return as_declared(call.node, std::move(top));
}

std::vector<TensorFacts> pushed_shape(const ShapeCall& call) { return shaped(call.shape(1)); }

Tensors new_optional(const KernelCall& call) {
  const auto optional = std::make_shared<OptionalTensors>();
  if (!call.inputs.empty()) optional->components.emplace(call.inputs.begin(), call.inputs.end());
  return {Tensor::of_object(DType::variant, optional)};
}

Tensors optional_has_value(const KernelCall& call) {
  return {Tensor::scalar(object_at<OptionalTensors>(call, 0, "an optional")->components.has_value())};
}

Tensors optional_value(const KernelCall& call) {
  const auto optional = object_at<OptionalTensors>(call, 0, "an optional");
  if (!optional->components) fail("the optional has no value");
  return as_declared(call.node, *optional->components);
}

}  // namespace

std::vector<Kernel> container_kernels() {
  return {
      {"OptionalFromValue", new_optional, scalar_output, untouched},
      {"OptionalGetValue", optional_value, unknown_outputs, untouched},
      {"OptionalHasValue", optional_has_value, scalar_output},
      {"OptionalNone", new_optional, scalar_output},
      {"StackCloseV2", no_results, unknown_outputs},
      {"StackPopV2", pop_from_stack, unknown_outputs, untouched},
      {"StackPushV2", push_onto_stack, pushed_shape, untouched},
      {"StackV2", new_stack, unknown_outputs},
  };
}

}  // namespace graft::stateful
