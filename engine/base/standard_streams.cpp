#include "engine/base/standard_streams.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/error.h"

namespace graft {
namespace {

/// Only a regular file counts: a pipe or a terminal is often behind both streams, and /dev/null behind any.
bool is_file_behind(int descriptor, const std::filesystem::path& path) {
  struct stat stream{};
  struct stat file{};
  return ::fstat(descriptor, &stream) == 0 && S_ISREG(stream.st_mode) && ::stat(path.c_str(), &file) == 0 &&
         file.st_dev == stream.st_dev && file.st_ino == stream.st_ino;
}

bool names_descriptor(const std::filesystem::path& path, int descriptor, const char* device) {
  const std::filesystem::path name = path.lexically_normal();
  return name == device || name == fmt::format("/dev/fd/{}", descriptor) ||
         name == fmt::format("/proc/self/fd/{}", descriptor) || is_file_behind(descriptor, path);
}

}  // namespace

bool is_standard_output(const std::filesystem::path& path) {
  return path == "-" || names_descriptor(path, STDOUT_FILENO, "/dev/stdout");
}

bool is_standard_error(const std::filesystem::path& path) {
  return names_descriptor(path, STDERR_FILENO, "/dev/stderr");
}

void reserve_closed_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

void check_not_standard_output(const std::filesystem::path& input) {
  if (input == "-" || !is_file_behind(STDOUT_FILENO, input)) return;
  throw Error(fmt::format("standard output goes to {}, which is an input", input.string()),
              "redirect it to another file");
}

}  // namespace graft
