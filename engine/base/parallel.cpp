#include "engine/base/parallel.h"

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "engine/base/platform.h"

namespace graft {
namespace {

constexpr int most_threads = 8;
// A wait without a deadline needs GCC 12's libstdc++, which would keep the wheel off RHEL 9.
constexpr auto no_deadline = std::chrono::steady_clock::time_point::max();

/// The tasks of one call of `parallel_for`.
struct TaskList {
  const std::function<void(int64_t)>& task;
  int64_t count;
  /// The list whose task made the call, if any.
  const TaskList* parent;
  std::fenv_t float_mode{};
  int64_t started = 0;
  int64_t finished = 0;
  std::exception_ptr failure{};
  int64_t failed_index = 0;

  bool is_within(const TaskList* other) const {
    return this == other || (parent != nullptr && parent->is_within(other));
  }
};

thread_local const TaskList* running_list = nullptr;

std::exception_ptr run_task(const TaskList& list, int64_t index) {
  std::fenv_t own_mode;
  std::fegetenv(&own_mode);
  std::fesetenv(&list.float_mode);
  const TaskList* const outer = std::exchange(running_list, &list);
  std::exception_ptr failure;
  try {
    list.task(index);
  } catch (...) {
    failure = std::current_exception();
  }
  running_list = outer;
  std::fesetenv(&own_mode);
  return failure;
}

class Workers {
 public:
  Workers() {
    std::unique_lock lock(mutex_);
    try {
      for (int i = 1; i < std::min(usable_cores(), most_threads); ++i, ++starting_)
        std::thread([this] { serve(); }).detach();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): callers do what no thread takes.
    }
    // A new thread may wait milliseconds for its maker's core. One that is woken goes to a free core at once.
    callers_.wait_until(lock, no_deadline, [this] { return starting_ == 0; });
  }

  void run(TaskList& list) {
    std::unique_lock lock(mutex_);
    open_.push_back(&list);
    idle_.notify_all();
    callers_.notify_all();
    while (list.finished < list.count) {
      // Only with its own work: any other task might need a lock that this thread holds.
      const auto next =
          std::ranges::find_if(open_, [&](const TaskList* each) { return each->is_within(&list); });
      if (next != open_.end()) {
        run_next_of(**next, lock);
      } else {
        callers_.wait_until(lock, no_deadline);
      }
    }
  }

 private:
  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    --starting_;
    callers_.notify_all();
    while (true) {
      idle_.wait_until(lock, no_deadline, [this] { return !open_.empty(); });
      run_next_of(*open_.front(), lock);
    }
  }

  void run_next_of(TaskList& list, std::unique_lock<std::mutex>& lock) {
    const int64_t index = list.started++;
    if (list.started == list.count) std::erase(open_, &list);
    lock.unlock();
    const std::exception_ptr failure = run_task(list, index);
    lock.lock();
    if (failure && (!list.failure || index < list.failed_index)) {
      list.failure = failure;
      list.failed_index = index;
    }
    if (++list.finished == list.count) callers_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable idle_;
  std::condition_variable callers_;
  /// Those with tasks that nobody has started, oldest first.
  std::vector<TaskList*> open_;
  int starting_ = 0;
};

/// Never destroyed, since its threads sleep until the process ends.
Workers& workers() {
  static auto* const shared = new Workers;
  return *shared;
}

}  // namespace

void parallel_for(int64_t count, const std::function<void(int64_t)>& task) {
  if (count <= 0) return;
  if (count == 1) return task(0);
  TaskList list{task, count, running_list};
  std::fegetenv(&list.float_mode);
  workers().run(list);
  if (list.failure) std::rethrow_exception(list.failure);
}

}  // namespace graft
