#include "engine/interpreter/kernels/families.h"
#include "engine/interpreter/kernels/stateful/parts.h"

namespace graft {

std::vector<Kernel> stateful_kernels() {
  std::vector<Kernel> kernels;
  for (const auto& part : {stateful::check_kernels, stateful::container_kernels, stateful::forwarding_kernels,
                           stateful::random_kernels, stateful::table_kernels, stateful::tensor_array_kernels,
                           stateful::tensor_list_kernels, stateful::variable_kernels}) {
    for (Kernel& kernel : part()) kernels.push_back(std::move(kernel));
  }
  return kernels;
}

}  // namespace graft
