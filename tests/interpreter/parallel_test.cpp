#include "engine/base/parallel.h"

#include <atomic>
#include <limits>
#include <mutex>
#include <thread>

#include "engine/base/error.h"
#include "engine/interpreter/kernel.h"
#include "engine/interpreter/kernels/numeric/subnormals.h"
#include "tests/support/testing.h"

namespace graft {
namespace {

/// Long enough for another thread to take a task.
void linger() { std::this_thread::sleep_for(std::chrono::milliseconds(2)); }

int tasks_that_see_subnormals() {
  std::atomic<int> count = 0;
  parallel_for(8, [&](int64_t /*index*/) {
    linger();
    const volatile float smallest = std::numeric_limits<float>::min();
    count += smallest / 2 > 0 ? 1 : 0;
  });
  return count;
}

TEST_CASE("parallel tasks have their caller's floating-point mode") {
  CHECK(tasks_that_see_subnormals() == 8);
  {
    const numeric::FlushSubnormals flush;
    CHECK(tasks_that_see_subnormals() == 0);
  }
  CHECK(tasks_that_see_subnormals() == 8);
}

TEST_CASE("a task that holds a lock may share its own work") {
  std::mutex mutex;
  std::atomic<int> done = 0;
  parallel_for(6, [&](int64_t /*index*/) {
    const std::lock_guard lock(mutex);
    parallel_for(4, [&](int64_t /*index*/) {
      linger();
      ++done;
    });
  });
  CHECK(done == 24);
}

TEST_CASE("of parallel tasks that fail, the earliest is reported") {
  const auto slow = [] {
    linger();
    fail("the first");
  };
  CHECK_THROWS_WITH(in_parallel(slow, [] { fail("the second"); }), "the first");
}

TEST_CASE("a program's own kernel is never called twice at once") {
  static std::atomic<int> running = 0;
  register_kernel({"CountsItsCallers", [](const KernelCall& /*call*/) -> Tensors {
                     const int callers = ++running;
                     linger();
                     --running;
                     return {Tensor::scalar(callers)};
                   }});
  const Node node = make_node("n", "CountsItsCallers");
  std::atomic<int> callers = 0;
  parallel_for(8, [&](int64_t /*index*/) { callers += evaluate(node, {})[0].item<int>(); });
  CHECK(callers == 8);
}

}  // namespace
}  // namespace graft
