#include "engine/base/atomic_file.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "engine/base/error.h"
#include "engine/base/input_watch.h"
#include "engine/base/platform.h"
#include "engine/base/standard_streams.h"

namespace graft {
namespace {

/// So that Ctrl-C need not wait for a large tensor.
constexpr size_t largest_write = 16 << 20;

bool stays_open(const std::FILE* stream) { return stream == stdout || stream == stderr; }

}  // namespace

AtomicFile::AtomicFile(std::filesystem::path path, const std::filesystem::path& known_as)
    : checks_inputs_(known_as.empty()),
      path_(std::move(path)),
      known_as_(known_as.empty() ? path_ : known_as) {
  namespace fs = std::filesystem;
  if (checks_inputs_) check_watched_inputs();
  if (is_standard_output(path_) || is_standard_error(path_)) {
    stream_ = is_standard_output(path_) ? stdout : stderr;
    return;
  }
  std::error_code ignored;
  const fs::file_status existing = fs::status(path_, ignored);
  if (fs::exists(existing) && !fs::is_regular_file(existing)) {
    stream_ = std::fopen(path_.c_str(), "wbe");
  } else {
    // Write through a link instead of replacing it.
    if (fs::exists(existing) && fs::is_symlink(path_, ignored)) path_ = fs::canonical(path_);
    guard_.emplace();
    draft_ = path_.parent_path() / fmt::format(".graft-draft-{:08x}", std::random_device()());
    stream_ = std::fopen(draft_.c_str(), "wbxe");
    if (stream_ != nullptr && fs::exists(existing)) fs::permissions(draft_, existing.permissions(), ignored);
  }
  if (stream_ == nullptr) fail_writing();
}

AtomicFile::~AtomicFile() {
  if (stream_ != nullptr && !stays_open(stream_)) static_cast<void>(std::fclose(stream_));
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    check_not_interrupted();
    const size_t size = std::min(bytes.size(), largest_write);
    if (std::fwrite(bytes.data(), 1, size, stream_) != size) fail_writing();
    bytes.remove_prefix(size);
  }
}

void AtomicFile::write_whole(std::span<const std::string_view> pieces) {
  if (std::fflush(stream_) != 0) fail_writing();
  size_t left = std::transform_reduce(pieces.begin(), pieces.end(), size_t{0}, std::plus(),
                                      std::mem_fn(&std::string_view::size));
  if (!draft_.empty()) reserve_disk_space(::fileno(stream_), left);
  // `done` counts from the start of the first piece.
  for (size_t done = 0; left > 0;) {
    check_not_interrupted();
    for (; done >= pieces.front().size(); pieces = pieces.subspan(1)) done -= pieces.front().size();
    std::vector<iovec> parts;
    for (size_t i = 0, room = largest_write; i < pieces.size() && i < IOV_MAX && room > 0; ++i) {
      const std::string_view part = pieces[i].substr(i == 0 ? done : 0, room);
      parts.push_back({const_cast<char*>(part.data()), part.size()});
      room -= part.size();
    }
    const ssize_t written = ::writev(::fileno(stream_), parts.data(), static_cast<int>(parts.size()));
    if (written < 0 && errno != EINTR) fail_writing();
    done += std::max<ssize_t>(written, 0);
    left -= std::max<ssize_t>(written, 0);
  }
}

void AtomicFile::commit(Durability durability) {
  std::FILE* const stream = std::exchange(stream_, nullptr);
  if ((stays_open(stream) ? std::fflush(stream) : std::fclose(stream)) != 0) fail_writing();
  if (checks_inputs_) check_watched_inputs();
  if (draft_.empty()) return;
  if (durability == Durability::synced) sync_to_disk(draft_, known_as_);
  check_not_interrupted();
  if (std::rename(draft_.c_str(), path_.c_str()) != 0) fail_writing();
  draft_.clear();
  guard_.reset();
  if (durability == Durability::synced)
    sync_to_disk(std::filesystem::absolute(path_).parent_path(), known_as_);
}

void AtomicFile::fail_writing() const {
  fail("cannot write {}: {}", known_as_.string(), std::strerror(errno));
}

void sync_to_disk(const std::filesystem::path& path, const std::filesystem::path& known_as) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int problem = descriptor >= 0 && ::fsync(descriptor) == 0 ? 0 : errno;
  if (descriptor >= 0) ::close(descriptor);
  // Some file systems cannot sync, and what may not be read cannot be synced. Neither is a failed write.
  if (problem != 0 && problem != EINVAL && problem != ENOTSUP && problem != EACCES)
    fail("cannot write {}: {}", known_as.string(), std::strerror(problem));
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace graft
