#pragma once

#include <cstdio>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>

#include "engine/base/signals.h"

namespace graft {

/// Whether a commit waits until the result is on the disk. That is slow, and matters where the result
/// replaces the only other copy.
enum class Durability { cached, synced };

/// A file that appears whole, on `commit`, or not at all. Standard output under any of its names, and other
/// streams such as pipes and devices, are written directly. It fails if a watched input has changed.
class AtomicFile {
 public:
  /// A file in the draft of an AtomicDirectory is `known_as` its final path, and leaves the checking of
  /// inputs to the directory.
  explicit AtomicFile(std::filesystem::path path, const std::filesystem::path& known_as = {});
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::string_view bytes);
  /// For all of a file's content. Knowing its size and getting it in large parts halves the file system's
  /// work.
  void write_whole(std::span<const std::string_view> pieces);
  void commit(Durability durability = Durability::cached);

 private:
  [[noreturn]] void fail_writing() const;

  std::optional<DraftGuard> guard_;
  bool checks_inputs_;
  std::filesystem::path path_;
  std::filesystem::path known_as_;
  std::filesystem::path draft_;
  std::FILE* stream_ = nullptr;
};

/// Waits until a file's content, or a directory's list of entries, is on the disk. Errors call it `known_as`.
void sync_to_disk(const std::filesystem::path& path, const std::filesystem::path& known_as);

void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace graft
