#pragma once

#include "engine/interpreter/session.h"

namespace graft {

/// Holds one run to its limits. Each method throws Unsupported when one is passed.
class RunBudget {
 public:
  explicit RunBudget(RunLimits limits) : limits_(limits) {}

  /// For a loop iteration or a call.
  void spend_step();
  /// Tensors share storage and hide in lists, so their sizes only decide when to measure the process.
  void note_allocated(std::span<const Tensor> tensors);

  /// Counts one level of depth while it lives.
  class Level {
   public:
    explicit Level(RunBudget& budget);
    ~Level() { --budget_.depth_; }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;

   private:
    RunBudget& budget_;
  };

 private:
  RunLimits limits_;
  int64_t steps_ = 0;
  int depth_ = 0;
  int64_t unmeasured_bytes_ = 0;
  std::optional<int64_t> first_measure_;
};

}  // namespace graft
