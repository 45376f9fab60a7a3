#include "engine/interpreter/work.h"

#include "engine/base/error.h"
#include "engine/base/vectors.h"
#include "engine/interpreter/checked_calls.h"
#include "engine/interpreter/kernel.h"
#include "engine/ops/traits.h"

namespace graft {

std::optional<int64_t> largest_output(const Node& node, std::span<const Tensor> inputs) {
  const Kernel* kernel = find_kernel(*node.op);
  if (kernel == nullptr || !kernel->infer_shapes) return std::nullopt;
  const auto facts =
      mapped(inputs, [](const Tensor& input) { return TensorFacts{input.dtype(), input.dims(), input}; });
  const auto addresses = mapped(facts, [](const TensorFacts& each) { return &each; });
  std::optional<int64_t> largest;
  try {
    for (const TensorFacts& output : infer_checked(*kernel, {node, addresses})) {
      if (!output.shape.is_fully_known()) return std::nullopt;
      largest = std::max(largest.value_or(0), element_count(output.shape.dims()));
    }
  } catch (const Error&) {
    // The kernel will say what is wrong.
    return std::nullopt;
  }
  return largest;
}

int64_t work_of(const Node& node, std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
  constexpr int64_t products_per_unit = 32;
  if (outputs.empty() || outputs[0].size() == 0 || outputs[0].shares_storage_with(inputs[0])) return 0;
  const Tensor& result = outputs[0];
  int64_t work = result.size();
  if (node.op->rounding == Rounding::summation) {
    work += inputs[0].size();
    if (inputs.size() > 1 && inputs[1].rank() > 1 && result.rank() > 0) {
      work += inputs[1].size() + result.size() / result.dim(-1) * inputs[1].size() / products_per_unit;
    }
  }
  return work;
}

}  // namespace graft
