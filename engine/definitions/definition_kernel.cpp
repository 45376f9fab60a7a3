#include <functional>

#include "engine/analysis/facts.h"
#include "engine/base/error.h"
#include "engine/base/vectors.h"
#include "engine/definitions/body.h"

namespace graft {
namespace {

/// Takes values, or facts, from the inputs of a body to its outputs. `step` gives those of one node.
template <typename Value, typename Step>
std::vector<Value> through_body(const DefinitionBody& body, std::span<const Value> inputs, const Step& step) {
  if (inputs.size() != body.inputs.size())
    fail("it takes {} inputs, not {}", body.inputs.size(), inputs.size());
  std::vector<std::vector<Value>> known(body.graph.id_limit());
  const auto at = [&](Port port) { return known[port.node].at(port.index); };
  for (size_t slot = 0; slot < inputs.size(); ++slot) known[body.inputs[slot]] = {inputs[slot]};
  for (const NodeId id : body.graph.nodes()) {
    if (known[id].empty()) known[id] = step(body.graph.node(id), mapped(body.graph.inputs(id), at));
  }
  return mapped(body.outputs, at);
}

Tensors run_definition(const Definition& definition, const KernelCall& call) {
  return through_body(body_of(definition, call.node), call.inputs,
                      [](const Node& node, const Tensors& inputs) { return evaluate(node, inputs); });
}

FactsList infer_inner_node(const Node& node, const FactsList& inputs) {
  const auto addresses = mapped(inputs, [](const TensorFacts& input) { return &input; });
  FactsList outputs = infer_by_kernel({node, addresses}).value_or(FactsList(*output_count(node)));
  for (int port = 0; port < std::ssize(outputs); ++port) {
    outputs[port].dtype = output_dtype(node, port);
    complete_facts(outputs[port]);
  }
  return outputs;
}

FactsList infer_definition(const Definition& definition, const ShapeCall& call) {
  const FactsList inputs = mapped(call.inputs, [](const TensorFacts* input) { return *input; });
  FactsList outputs = through_body(body_of(definition, call.node), std::span(inputs), infer_inner_node);
  // Rules would fold what is known of a value.
  std::ranges::for_each(outputs, drop_value);
  return outputs;
}

}  // namespace

Kernel kernel_of(const Definition& definition) {
  return {definition.op.name, std::bind_front(run_definition, std::cref(definition)),
          std::bind_front(infer_definition, std::cref(definition)), Kernel::ShortFloats::untouched};
}

}  // namespace graft
