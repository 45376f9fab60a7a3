#include "engine/base/atomic_directory.h"

#include <random>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/input_watch.h"
#include "engine/base/platform.h"

namespace graft {

namespace fs = std::filesystem;

fs::path directory_place(const fs::path& path) {
  std::error_code problem;
  fs::path place = fs::weakly_canonical(fs::absolute(path), problem);
  if (problem) fail("cannot write {}: {}", path.string(), problem.message());
  return place.has_filename() ? place : place.parent_path();
}

AtomicDirectory::AtomicDirectory(const fs::path& path) : path_(directory_place(path)) {
  fs::create_directories(path_.parent_path());
  const fs::path draft = path_.parent_path() / fmt::format(".graft-draft-{:08x}", std::random_device()());
  if (!fs::create_directory(draft)) fail("cannot write {}: {} is in the way", path.string(), draft.string());
  draft_ = draft;
}

AtomicDirectory::~AtomicDirectory() {
  std::error_code ignored;
  if (!draft_.empty()) fs::remove_all(draft_, ignored);
}

void AtomicDirectory::commit(Durability durability) {
  if (durability == Durability::synced) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(draft_)) {
      check_not_interrupted();
      if (!entry.is_symlink() && !entry.is_other()) sync_to_disk(entry.path(), path_);
    }
    sync_to_disk(draft_, path_);
  }
  check_watched_inputs();
  check_not_interrupted();
  move_into_place();
  if (durability == Durability::cached) return;
  // If the new name does not reach the disk, the old content must not be deleted.
  fs::path old_content = std::exchange(draft_, {});
  sync_to_disk(path_.parent_path(), path_);
  draft_ = std::move(old_content);
}

void AtomicDirectory::move_into_place() {
  if (!fs::exists(path_)) return fs::rename(draft_, path_);
  fs::permissions(draft_, fs::status(path_).permissions());
  if (exchange_paths(draft_, path_)) return;
  // Some file systems cannot swap. The old content then steps aside, and comes back on a failure.
  const fs::path previous = with_suffix(draft_, "-previous");
  fs::rename(path_, previous);
  try {
    fs::rename(draft_, path_);
  } catch (const fs::filesystem_error&) {
    fs::rename(previous, path_);
    throw;
  }
  draft_ = previous;
}

}  // namespace graft
