#include "engine/run/shape_check.h"

#include "engine/base/error.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

/// Empty when the two agree.
std::string contradiction(const TensorFacts& facts, const Tensor& tensor) {
  constexpr int64_t most_shown = 8;
  if ((facts.dtype != DType::invalid && facts.dtype != tensor.dtype()) ||
      !facts.shape.is_compatible_with(tensor.dims())) {
    return fmt::format("inferred {}, but it is {}", describe_type(facts.dtype, facts.shape),
                       describe_type(tensor));
  }
  if (facts.value.valid() && !identical(facts.value, tensor)) {
    return fmt::format("inferred the value {}, but it is {}", format_values(facts.value, most_shown),
                       format_values(tensor, most_shown));
  }
  if (!facts.elements) return {};
  const std::vector<int64_t> actual = to_integers(tensor);
  for (size_t i = 0; i < actual.size(); ++i) {
    if (facts.elements->at(i).value_or(actual[i]) != actual[i]) {
      return fmt::format("inferred {} for element {}, but it is {}", *facts.elements->at(i), i, actual[i]);
    }
  }
  return {};
}

}  // namespace

void ShapeChecker::observe(const std::string& function, NodeId id, std::span<const Tensor> outputs) {
  const Function* body_of = function.empty() ? nullptr : &model_.functions.at(function);
  const Graph& graph = body_of == nullptr ? model_.graph : body_of->body;
  ShapeInference& inference = shapes_.of(body_of);
  for (int index = 0; index < std::ssize(outputs); ++index) {
    if (!outputs[index].valid()) continue;
    const Port port{id, index};
    const TensorFacts& facts = inference.facts(port);
    ++result_.tensors;
    result_.ranked += facts.shape.has_rank() ? 1 : 0;
    result_.fully_known += facts.shape.is_fully_known() ? 1 : 0;
    const std::string problem = contradiction(facts, outputs[index]);
    if (problem.empty() || !contradicted_.emplace(function, port).second) continue;
    result_.contradictions.push_back(fmt::format("'{}' ({}){}: {}", graph.name(port), graph.node(id).op->name,
                                                 function.empty() ? "" : " in function '" + function + "'",
                                                 problem));
  }
}

}  // namespace graft
