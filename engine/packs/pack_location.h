#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/source.h"
#include "engine/packs/builtin_packs.h"

namespace graft {

struct GitOrigin {
  /// As the import wrote them.
  std::string url;
  std::string revision;
  std::string commit;
  /// The repository's files in the cache. Imports by path cannot leave it.
  std::filesystem::path checkout{};
  /// From `git_repository`.
  std::string repository{};
  /// No import named the revision: it is the highest tag in their ranges.
  bool is_highest_tag = false;
  /// It was named as URL@REV, so a path counts from the current directory.
  bool is_argument = false;
};

struct PackLocation {
  /// The pack's main file; empty for a built-in pack.
  std::filesystem::path file{};
  const EmbeddedFile* builtin = nullptr;
  std::optional<GitOrigin> git{};

  /// The same for all ways to name one pack.
  std::string key() const;
  /// "built in", a path, or a URL with its revision.
  std::string description() const;
  /// For a pack that does not name itself.
  std::string default_name() const;
  /// The main file, then for a directory pack those in its rules/ folder, sorted. None if built in.
  std::vector<std::filesystem::path> files() const;
  std::vector<std::shared_ptr<const SourceFile>> read() const;
};

/// The packs in the directories of GRAFT_PATH, by the names that find them there.
std::vector<std::string> installed_pack_names();

/// The current version of a built-in pack, or else a pack under GRAFT_PATH.
PackLocation locate_named_pack(const std::string& name, BuiltinFiles builtin);
/// A file, or a directory with a pack.yaml or with just one YAML file.
PackLocation locate_pack_at(const std::filesystem::path& path);
/// As a command line names one: built in, a path, or under GRAFT_PATH.
PackLocation locate_pack(const std::string& argument, BuiltinFiles builtin = embedded_files());

/// For an argument of the form URL@REV, unless it names a pack in one of those ways: its URL and revision.
/// A URL that is a path must be there, counting from `base`.
std::optional<GitOrigin> pack_in_git(const std::string& argument, const std::filesystem::path& base = {});

bool has_yaml_extension(const std::filesystem::path& path);

}  // namespace graft
