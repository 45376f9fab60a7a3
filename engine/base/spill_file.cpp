#include "engine/base/spill_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "engine/base/platform.h"

namespace graft {

std::shared_ptr<SpillFile> SpillFile::make(size_t size) {
  auto file = std::make_shared<SpillFile>();
  std::error_code ignored;
  file->descriptor_ = open_unnamed_file(std::filesystem::temp_directory_path(ignored));
  // Reserved now, because a full disk would later be a signal instead of an error.
  if (file->descriptor_ < 0 || ::posix_fallocate(file->descriptor_, 0, static_cast<off_t>(size)) != 0)
    return nullptr;
  void* start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file->descriptor_, 0);
  if (start == MAP_FAILED) return nullptr;
  file->start_ = static_cast<char*>(start);
  file->size_ = size;
  return file;
}

SpillFile::~SpillFile() {
  if (start_ != nullptr) ::munmap(start_, size_);
  if (descriptor_ >= 0) ::close(descriptor_);
}

void SpillFile::write(size_t offset, std::string_view bytes) {
  // For a long run, a system call is much cheaper than a fault on every page.
  constexpr size_t long_run = 1 << 16;
  while (bytes.size() >= long_run) {
    const ssize_t written = ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written <= 0) break;
    bytes.remove_prefix(written);
    offset += written;
  }
  std::ranges::copy(bytes, start_ + offset);
}

std::string_view SpillFile::finish() {
  ::close(std::exchange(descriptor_, -1));
  return {start_, size_};
}

}  // namespace graft
