#include "src/progress.h"

#include <unistd.h>

#include <chrono>
#include <cstdio>

#include "src/terminal.h"

namespace graft::cli {

Progress::Progress() {
  if (!quiet() && ::isatty(STDERR_FILENO) != 0) drawer_ = std::thread([this] { keep_drawing(); });
}

Progress::~Progress() {
  {
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
  }
  ended_.notify_one();
  if (drawer_.joinable()) drawer_.join();
}

void Progress::show(std::string_view activity) {
  const std::lock_guard lock(mutex_);
  activity_ = activity;
}

void Progress::keep_drawing() {
  using std::chrono::steady_clock;
  const steady_clock::time_point start = steady_clock::now();
  std::unique_lock lock(mutex_);
  size_t width = 0;
  for (std::chrono::milliseconds pause(1000); !ended_.wait_for(lock, pause, [&] { return has_ended_; });
       pause = std::chrono::milliseconds(200)) {
    const std::chrono::duration<double> elapsed = steady_clock::now() - start;
    const std::string line = fmt::format("{:.1f} s  {}", elapsed.count(), activity_);
    width = std::max(width, line.size());
    std::fputs(fmt::format("\r{:{}}", line, width).c_str(), stderr);
  }
  if (width > 0) std::fputs(fmt::format("\r{:{}}\r", "", width).c_str(), stderr);
}

}  // namespace graft::cli
