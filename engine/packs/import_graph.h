#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/packs/git_imports.h"
#include "engine/packs/lock_file.h"
#include "engine/packs/pack_file.h"
#include "engine/rules/rule_index.h"

namespace graft {

/// Packs with all that they import, each read once. Packs are known by their index. A built-in pack is at
/// the version that the lock pins or, without a lock, at the newest that all its importers allow.
class ImportGraph {
 public:
  struct Edge {
    const Import* import;
    size_t pack;
  };
  struct Pack {
    PackFile file;
    PackLocation location;
    std::vector<Edge> imports{};
    /// The first pack that imported it; nothing for one that was asked for by name.
    std::optional<size_t> importer{};
    /// The `version` of each import of it.
    std::vector<std::string> ranges{};

    /// Whether the version is in all the ranges.
    bool allows(const std::string& version) const;
  };

  ImportGraph(std::optional<LockFile> lock, BuiltinFiles builtin, Problems& problems)
      : lock_(std::move(lock)), builtin_(builtin), problems_(problems), git_(lock_ ? &*lock_ : nullptr) {}
  ImportGraph(const ImportGraph&) = delete;
  ImportGraph& operator=(const ImportGraph&) = delete;

  /// Packs as a command line names them, or one as text, in place of any that were read before.
  void read_roots(std::span<const std::string> arguments);
  void read_root(const std::shared_ptr<const SourceFile>& text);

  const std::vector<size_t>& roots() const { return roots_; }
  const std::deque<Pack>& packs() const { return packs_; }
  const PackFile& file(size_t pack) const { return packs_[pack].file; }
  /// The packs and all they import, imports first, not going into those that are `left_out`.
  std::vector<size_t> in_order(std::span<const size_t> packs, std::vector<bool> left_out = {}) const;
  RuleIndex rule_index(std::span<const size_t> packs) const;
  /// What a lock file of these packs holds.
  std::vector<PinnedPack> pins() const;

 private:
  void read_until_tags_agree(const std::function<void()>& read);
  size_t load_argument(const std::string& argument);
  size_t load(PackLocation location);
  PackFile read_at(const PackLocation& location);
  void take_pinned_version(PackFile& file, PackLocation& location);
  bool take_version_in_range(size_t index);
  size_t add(PackFile file, const PackLocation& location);
  void follow_imports(size_t pack, const std::vector<Import>& imports, const PackLocation& from);
  void require_version(size_t pack, const Import& import, const std::string& asker);
  PackLocation locate(const Import& import, const PackLocation& from);
  PackLocation locate_in_git(const Import& import, const std::filesystem::path& base);
  std::string provenance(const PackFile& file, const PackLocation& location,
                         std::optional<size_t> importer) const;

  std::optional<LockFile> lock_;
  BuiltinFiles builtin_;
  Problems& problems_;
  GitImports git_;
  std::deque<Pack> packs_;
  /// Further copies of packs, which edges point into.
  std::deque<Pack> copies_;
  std::vector<size_t> roots_;
  std::map<std::string, size_t> by_location_;
  std::map<std::string, size_t> by_name_;
  std::map<std::filesystem::path, std::vector<std::shared_ptr<const SourceFile>>> sources_;
  /// The packs whose imports are being followed, outermost first.
  std::vector<size_t> chain_;
};

}  // namespace graft
