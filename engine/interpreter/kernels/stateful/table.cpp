#include "engine/interpreter/kernels/families.h"

namespace graft {

std::vector<Kernel> stateful_kernels() { return {}; }

}  // namespace graft
