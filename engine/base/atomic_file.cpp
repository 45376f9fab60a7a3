#include "engine/base/atomic_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <random>
#include <utility>

#include "engine/base/error.h"

namespace graft {

AtomicFile::AtomicFile(std::filesystem::path path, const std::filesystem::path& known_as)
    : path_(std::move(path)), known_as_(known_as.empty() ? path_ : known_as) {
  namespace fs = std::filesystem;
  if (path_ == "-") {
    stream_ = stdout;
    return;
  }
  std::error_code ignored;
  const fs::file_status existing = fs::status(path_, ignored);
  if (fs::exists(existing) && !fs::is_regular_file(existing)) {
    stream_ = std::fopen(path_.c_str(), "wbe");
  } else {
    // Write through a link instead of replacing it.
    if (fs::exists(existing) && fs::is_symlink(path_, ignored)) path_ = fs::canonical(path_);
    draft_ = path_.parent_path() / fmt::format(".graft-draft-{:08x}", std::random_device()());
    stream_ = std::fopen(draft_.c_str(), "wbxe");
    if (stream_ != nullptr && fs::exists(existing)) fs::permissions(draft_, existing.permissions(), ignored);
  }
  if (stream_ == nullptr) fail_writing();
}

AtomicFile::~AtomicFile() {
  if (stream_ != nullptr && stream_ != stdout) static_cast<void>(std::fclose(stream_));
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) fail_writing();
}

void AtomicFile::commit() {
  std::FILE* const stream = std::exchange(stream_, nullptr);
  if ((stream == stdout ? std::fflush(stream) : std::fclose(stream)) != 0) fail_writing();
  if (!draft_.empty() && std::rename(draft_.c_str(), path_.c_str()) != 0) fail_writing();
  draft_.clear();
}

void AtomicFile::fail_writing() const {
  fail("cannot write {}: {}", known_as_.string(), std::strerror(errno));
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace graft
