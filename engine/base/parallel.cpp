#include "engine/base/parallel.h"

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <tuple>
#include <utility>

#include "engine/base/platform.h"

namespace graft {
namespace {

constexpr int most_threads = 8;
// A wait without a deadline needs GCC 12's libstdc++, which would keep the wheel off RHEL 9.
constexpr auto no_deadline = std::chrono::steady_clock::time_point::max();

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
    finished_.wait_until(lock, no_deadline, [this] { return starting_ == 0; });
  }

  /// False, with nothing done, if the workers have other tasks.
  bool try_run(int64_t count, const std::function<void(int64_t)>& task) {
    std::unique_lock lock(mutex_);
    if (task_ != nullptr) return false;
    task_ = &task;
    count_ = unfinished_ = count;
    next_ = 0;
    std::fegetenv(&float_mode_);
    posted_.notify_all();
    run_waiting_tasks(lock);
    finished_.wait_until(lock, no_deadline, [this] { return unfinished_ == 0; });
    task_ = nullptr;
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    return true;
  }

 private:
  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    --starting_;
    while (true) {
      finished_.notify_one();
      posted_.wait_until(lock, no_deadline, [this] { return next_ < count_; });
      std::fesetenv(&float_mode_);
      run_waiting_tasks(lock);
    }
  }

  void run_waiting_tasks(std::unique_lock<std::mutex>& lock) {
    while (next_ < count_) {
      const int64_t index = next_++;
      std::exception_ptr failure;
      lock.unlock();
      try {
        (*task_)(index);
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      if (failure && (!failure_ || index < failed_index_))
        std::tie(failure_, failed_index_) = std::pair(failure, index);
      --unfinished_;
    }
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  const std::function<void(int64_t)>* task_ = nullptr;
  int starting_ = 0;
  int64_t count_ = 0;
  int64_t next_ = 0;
  int64_t unfinished_ = 0;
  std::fenv_t float_mode_{};
  std::exception_ptr failure_;
  int64_t failed_index_ = 0;
};

/// Never destroyed, since its threads sleep until the process ends.
Workers& workers() {
  static auto* const shared = new Workers;
  return *shared;
}

}  // namespace

void parallel_for(int64_t count, const std::function<void(int64_t)>& task) {
  if (count > 1 && workers().try_run(count, task)) return;
  for (int64_t index = 0; index < count; ++index) task(index);
}

}  // namespace graft
