#include "engine/base/platform.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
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

void reserve_disk_space(int descriptor, size_t bytes) {
  ::fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(bytes));
}

int64_t modification_time(const struct stat& status) {
  return static_cast<int64_t>(static_cast<uint64_t>(status.st_mtim.tv_sec) * 1'000'000'000 +
                              status.st_mtim.tv_nsec);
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

void prefer_huge_pages(void* start, size_t bytes) {
  const size_t before = reinterpret_cast<uintptr_t>(start) % huge_page_bytes;
  const size_t pages = (before + bytes + huge_page_bytes - 1) / huge_page_bytes;
  ::madvise(static_cast<char*>(start) - before, pages * huge_page_bytes, MADV_HUGEPAGE);
}

}  // namespace graft
