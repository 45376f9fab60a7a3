#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace graft::cli {

/// A line on the terminal that says what is being worked on. It appears after a second, and only when
/// standard error is a terminal; it is wiped when this object ends.
class Progress {
 public:
  Progress();
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void show(std::string_view activity);

 private:
  void keep_drawing();

  std::mutex mutex_;
  std::condition_variable ended_;
  bool has_ended_ = false;
  std::string activity_;
  std::thread drawer_;
};

}  // namespace graft::cli
