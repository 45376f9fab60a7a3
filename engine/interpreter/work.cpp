#include "engine/interpreter/work.h"

#include "engine/ops/traits.h"

namespace graft {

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
