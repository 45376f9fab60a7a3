#pragma once

#include <cstdint>
#include <functional>

namespace graft::numeric {

/// Runs `task(0)` up to `task(count - 1)`, sharing them with whichever cores are free, and rethrows the first
/// failure. Nothing spins or waits for a thread that has not taken a task, so a busy machine costs no more
/// than running them in turn. A call from within a task, or beside another call, runs its tasks in turn.
void parallel_for(int64_t count, const std::function<void(int64_t)>& task);

}  // namespace graft::numeric
