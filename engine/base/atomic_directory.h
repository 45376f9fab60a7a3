#pragma once

#include <filesystem>

#include "engine/base/atomic_file.h"
#include "engine/base/signals.h"

namespace graft {

/// What an AtomicDirectory at `path` would replace. The system finds nothing at "file/" or "absent/../dir",
/// so checks must look here.
std::filesystem::path directory_place(const std::filesystem::path& path);

/// A directory that is filled under another name, and takes the place of `path` on `commit` or never.
class AtomicDirectory {
 public:
  explicit AtomicDirectory(const std::filesystem::path& path);
  ~AtomicDirectory();
  AtomicDirectory(const AtomicDirectory&) = delete;
  AtomicDirectory& operator=(const AtomicDirectory&) = delete;

  const std::filesystem::path& draft() const { return draft_; }
  void commit(Durability durability = Durability::cached);

 private:
  /// Afterwards `draft_` holds the old content, if there was any.
  void move_into_place();

  DraftGuard guard_;
  std::filesystem::path path_;
  std::filesystem::path draft_;
};

}  // namespace graft
