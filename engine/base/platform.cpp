#include "engine/base/platform.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <malloc.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>

namespace graft {

bool exchange_paths(const std::filesystem::path& first, const std::filesystem::path& second) {
  return ::renameat2(AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(), RENAME_EXCHANGE) == 0;
}

int open_unnamed_file(const std::filesystem::path& directory) {
  return ::open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

int64_t modification_time(const struct stat& status) {
  return static_cast<int64_t>(static_cast<uint64_t>(status.st_mtim.tv_sec) * 1'000'000'000 +
                              status.st_mtim.tv_nsec);
}

std::string shared_library_file(std::string_view library, int major_version) {
  return fmt::format("lib{}.so.{}", library, major_version);
}

char** environment_variables() { return ::environ; }

int usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

int64_t private_memory() {
  int64_t size = 0;
  int64_t resident = 0;
  int64_t file_backed = 0;
  std::ifstream("/proc/self/statm") >> size >> resident >> file_backed;
  return (resident - file_backed) * ::sysconf(_SC_PAGESIZE);
}

void keep_freed_memory() {
#ifdef __GLIBC__
  ::mallopt(M_TRIM_THRESHOLD, 256 << 20);
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TOP_PAD, 4 << 20);
#endif
}

}  // namespace graft
