#include "engine/interpreter/kernels/families.h"

namespace graft {

std::vector<Kernel> numeric_kernels() { return {}; }

}  // namespace graft
