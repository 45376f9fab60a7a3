#include "engine/interpreter/kernels/families.h"
#include "engine/interpreter/kernels/stateful/parts.h"

namespace graft {

std::vector<Kernel> stateful_kernels() {
  std::vector<Kernel> kernels;
  for (const auto& part : {stateful::forwarding_kernels}) {
    for (Kernel& kernel : part()) kernels.push_back(std::move(kernel));
  }
  return kernels;
}

}  // namespace graft
