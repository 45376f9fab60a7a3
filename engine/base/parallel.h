#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

namespace graft {

/// Runs `task(0)` up to `task(count - 1)`, sharing them with whichever cores are free, and rethrows the
/// failure of the earliest that fails. Nothing spins or waits for a thread that has not taken a task, so a
/// busy machine costs no more than running them in turn. Tasks may call it too. Each has the caller's
/// floating-point mode.
void parallel_for(int64_t count, const std::function<void(int64_t)>& task);

/// `first` runs on the calling thread. Unless it `pays`, `second` follows it there.
template <typename First, typename Second>
void in_parallel(const First& first, const Second& second, bool pays = true) {
  if (pays) return parallel_for(2, [&](int64_t index) { index == 0 ? first() : second(); });
  first();
  second();
}

/// Runs `task(first, end)` on stretches of `count` items, each item of `item_size` elements. A stretch has
/// enough elements to be worth waking a thread for.
template <typename Task>
void parallel_stretches(int64_t count, int64_t item_size, const Task& task) {
  constexpr int64_t elements_at_once = 1 << 17;
  const int64_t length = std::max<int64_t>(1, elements_at_once / std::max<int64_t>(item_size, 1));
  if (count <= length) return task(0, count);
  parallel_for((count + length - 1) / length,
               [&](int64_t index) { task(index * length, std::min(count, (index + 1) * length)); });
}

}  // namespace graft
