#include "engine/interpreter/kernels/families.h"

namespace graft {

std::vector<Kernel> structural_kernels() { return {}; }

}  // namespace graft
