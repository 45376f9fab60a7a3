#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "engine/packs/pack_location.h"
#include "engine/rules/rule.h"

namespace graft {

struct PinnedPack {
  PackIdentity identity;
  std::optional<GitOrigin> git{};
};

struct LockFile {
  std::filesystem::path path;
  std::vector<PinnedPack> packs{};
  /// From loading the packs, for a lock that was just made.
  std::vector<Diagnostic> warnings{};

  static LockFile read(const std::filesystem::path& path);
  std::string text() const;

  /// Null if no pack of this name is pinned.
  const PinnedPack* find(const std::string& name) const;
  /// The pins of a repository: those with the URL as it is spelt, or else those whose URL leads to the same
  /// place from the lock's directory.
  std::vector<GitOrigin> pins_of(const GitOrigin& origin) const;
  /// Each fails where the lock does not pin this.
  std::string commit_of(const GitOrigin& origin) const;
  void check(const PackIdentity& pack, bool is_builtin) const;
  [[noreturn]] void refuse_revision(const std::string& url, const std::string& revision) const;
};

/// For packs of which none is a file.
constexpr const char* lock_in_current_directory = "graft.lock";

/// Beside the first of the packs that is a file, named like it: serving.lock for serving.yaml. Else
/// graft.lock.
std::filesystem::path default_lock_path(const std::vector<std::string>& packs);

}  // namespace graft
