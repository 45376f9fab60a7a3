#include "engine/rule_tests/samples.h"

#include "engine/base/error.h"
#include "engine/base/vectors.h"
#include "engine/graph/calls.h"
#include "engine/interpreter/checked_calls.h"
#include "engine/tensor/convert.h"

namespace graft {

FactsList infer_from_samples(const Node& node, const Tensors& samples, std::optional<size_t> hidden) {
  FactsList inputs(samples.size());
  for (size_t slot = 0; slot < samples.size(); ++slot) {
    inputs[slot] = {.dtype = input_dtype(node, static_cast<int>(slot)), .value = samples[slot]};
    complete_facts(inputs[slot]);
    if (slot == hidden) drop_value(inputs[slot]);
  }
  const Kernel* kernel = find_kernel(*node.op);
  if (kernel == nullptr || !kernel->infer_shapes) return {};
  return infer_checked(*kernel, {node, mapped(inputs, [](const TensorFacts& input) { return &input; })});
}

Tensors sample_outputs(const Node& node, const Tensors& samples, const FactsList& inferred,
                       const Dims& likely) {
  if (node.op->call != Op::Call::none)
    return {samples.begin() + static_cast<ptrdiff_t>(first_argument(node)), samples.end()};
  if (find_kernel(*node.op) != nullptr && node.op->effect == Effect::none && node.op->flow == Flow::none)
    return evaluate(node, samples);
  Tensors outputs(*output_count(node));
  for (size_t port = 0; port < outputs.size(); ++port) {
    const DType dtype = without_reference(output_dtype(node, static_cast<int>(port)));
    const bool is_known = port < inferred.size() && inferred[port].shape.is_fully_known();
    const Dims& dims = is_known ? inferred[port].shape.dims() : likely;
    outputs[port] = dtype == DType::string ? Tensor::zeros(dtype, dims)
                                           : cast(Tensor::of(dims, Dims(element_count(dims), 1)), dtype);
  }
  return outputs;
}

bool gives_shape(const Node& node, const Tensors& samples, size_t slot) {
  const auto shapes_without = [&](std::optional<size_t> hidden) {
    return mapped(infer_from_samples(node, samples, hidden), &TensorFacts::shape);
  };
  try {
    return shapes_without(slot) != shapes_without(std::nullopt);
  } catch (const Error&) {
    return true;
  }
}

}  // namespace graft
