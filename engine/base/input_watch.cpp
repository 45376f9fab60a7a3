#include "engine/base/input_watch.h"

#include <sys/stat.h>

#include <atomic>
#include <deque>
#include <exception>
#include <string>

#include "engine/base/error.h"
#include "engine/base/platform.h"
#include "engine/base/standard_streams.h"
#include "engine/base/text.h"

namespace graft {
namespace {

/// A list that only grows, with its messages ready, so that a signal handler can read it.
struct FileStamp {
  std::string path;
  std::string message;
  struct stat status;
  const FileStamp* earlier;
};

thread_local std::deque<FileStamp>* stamps_of_thread = nullptr;
std::atomic<const FileStamp*> latest_stamp = nullptr;

const char* first_change(const FileStamp* stamp) {
  for (; stamp != nullptr; stamp = stamp->earlier) {
    const struct stat& then = stamp->status;
    struct stat now{};
    if (::stat(stamp->path.c_str(), &now) != 0 || now.st_dev != then.st_dev || now.st_ino != then.st_ino)
      continue;
    if (now.st_size != then.st_size || modification_time(now) != modification_time(then))
      return stamp->message.c_str();
  }
  return nullptr;
}

class InputWatch {
 public:
  InputWatch() { stamps_of_thread = &stamps_; }
  ~InputWatch() {
    stamps_of_thread = nullptr;
    latest_stamp = nullptr;
  }
  InputWatch(const InputWatch&) = delete;
  InputWatch& operator=(const InputWatch&) = delete;

 private:
  std::deque<FileStamp> stamps_;
};

}  // namespace

void watch_inputs(const std::function<void()>& body) {
  if (stamps_of_thread != nullptr) return body();
  const InputWatch watch;
  try {
    body();
  } catch (const std::exception&) {
    check_watched_inputs();
    throw;
  }
}

FileContent read_watched_file(const std::filesystem::path& path) {
  // Stamped first, so that no change can fall between the reading and the stamp.
  struct stat status{};
  if (stamps_of_thread != nullptr && path != "-" && ::stat(path.c_str(), &status) == 0 &&
      S_ISREG(status.st_mode)) {
    check_not_standard_output(path);
    std::deque<FileStamp>& stamps = *stamps_of_thread;
    stamps.push_back({std::filesystem::absolute(path),
                      printable(path.string()) + " changed while graft was reading it", status,
                      stamps.empty() ? nullptr : &stamps.back()});
    latest_stamp = &stamps.back();
  }
  return read_file(path);
}

void check_watched_inputs() {
  if (stamps_of_thread == nullptr || stamps_of_thread->empty()) return;
  if (const char* message = first_change(&stamps_of_thread->back()))
    throw Error(message, "run graft again when nothing writes to it, or on a copy");
}

const char* changed_input_message() { return first_change(latest_stamp); }

}  // namespace graft
