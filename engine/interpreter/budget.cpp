#include "engine/interpreter/budget.h"

#include "engine/base/error.h"
#include "engine/base/platform.h"
#include "engine/base/text.h"

namespace graft {

void RunBudget::spend_step() {
  if (++steps_ > limits_.steps) {
    unsupported("the run is over the limit of {} loop iterations and calls", with_separators(limits_.steps));
  }
}

void RunBudget::note_allocated(std::span<const Tensor> tensors) {
  constexpr int64_t measures_per_limit = 64;
  for (const Tensor& tensor : tensors) unmeasured_bytes_ += tensor.byte_size();
  if (unmeasured_bytes_ < limits_.memory_bytes / measures_per_limit) return;
  const int64_t now = private_memory();
  if (!first_measure_) first_measure_ = now - unmeasured_bytes_;
  unmeasured_bytes_ = 0;
  if (now - *first_measure_ > limits_.memory_bytes) {
    unsupported("the run is over the limit of {} of memory", byte_count(limits_.memory_bytes));
  }
}

RunBudget::Level::Level(RunBudget& budget) : budget_(budget) {
  if (budget.depth_ >= budget.limits_.depth) {
    unsupported("calls and loops are nested over the limit of {} deep", budget.limits_.depth);
  }
  ++budget.depth_;
}

}  // namespace graft
