#include <algorithm>

#include "engine/interpreter/kernels/stateful/parts.h"

namespace graft::stateful {
namespace {

Tensors forward_inputs(const KernelCall& call) { return {call.inputs.begin(), call.inputs.end()}; }

std::vector<TensorFacts> forward_facts(const ShapeCall& call) {
  std::vector<TensorFacts> facts;
  facts.reserve(call.inputs.size());
  for (const TensorFacts* input : call.inputs) facts.push_back(*input);
  return facts;
}

Tensors constant_value(const KernelCall& call) { return {call.attr("value").constant().tensor()}; }

std::vector<TensorFacts> constant_facts(const ShapeCall& call) {
  constexpr int64_t most_to_expand = 4096;
  const Constant& constant = call.attr("value").constant();
  const bool is_cheap = !constant.is_opaque() &&
                        (constant.stored().size() == constant.size() || constant.size() <= most_to_expand);
  return {{.shape = constant.dims(), .value = is_cheap ? constant.tensor() : Tensor()}};
}

Tensors missing_feed(const KernelCall& call) {
  const Shape& shape = call.attr("shape").shape();
  // Old graphs write an unknown shape as a scalar's.
  fail("no value was fed; it takes {}",
       describe_type(call.attr("dtype").dtype(), shape.rank() > 0 ? shape : Shape()));
}

std::vector<TensorFacts> declared_shape(const ShapeCall& call) { return shaped(call.attr("shape").shape()); }

/// Stands for a result that only the other branch of an If computes, so nothing reads it.
Tensors fake_parameter(const KernelCall& call) {
  const DType dtype = call.attr("dtype").dtype();
  if (dtype == DType::resource || dtype == DType::variant) {
    return {Tensor::of_object(dtype, std::make_shared<TensorObject>())};
  }
  const Shape& shape = call.attr("shape").shape();
  Dims dims = shape.has_rank() ? shape.dims() : Dims{};
  for (int64_t& dim : dims) dim = std::max<int64_t>(dim, 0);
  return {Tensor::zeros(dtype, dims)};
}

Tensors device_index(const KernelCall& call) {
  const AttrValue::List& names = call.attr("device_names").list();
  return {Tensor::scalar(static_cast<int32_t>(std::ranges::find(names, AttrValue("CPU")) - names.begin()))};
}

}  // namespace

std::vector<Kernel> forwarding_kernels() {
  return {
      {"Const", constant_value, constant_facts, untouched},
      {"DeviceIndex", device_index, scalar_output},
      {"FakeParam", fake_parameter, unknown_outputs, untouched},
      {"Identity", forward_inputs, forward_facts, untouched},
      {"IdentityN", forward_inputs, forward_facts, untouched},
      {"NoOp", forward_inputs, forward_facts},
      {"Placeholder", missing_feed, declared_shape},
      {"PlaceholderV2", missing_feed, declared_shape},
      {"PlaceholderWithDefault", forward_inputs, declared_shape, untouched},
      {"PreventGradient", forward_inputs, forward_facts, untouched},
      {"RefIdentity", forward_inputs, like_first_input, untouched},
      {"Snapshot", forward_inputs, forward_facts, untouched},
      {"StopGradient", forward_inputs, forward_facts, untouched},
  };
}

}  // namespace graft::stateful
