#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/packs/lock_file.h"
#include "engine/packs/pack_file.h"

namespace graft {

/// The imports from git of one run: which revision each gets, and its files. A run holds one pack of each
/// name, so a `version` without a `rev` must suit every import of that pack. Which imports there are depends
/// on those choices, so they are read in passes, until the choices of a pass suit that pass's own imports.
class GitImports {
 public:
  /// `lock` may be null. With one, only what it pins is taken, and no repository is asked for its tags.
  explicit GitImports(const LockFile* lock) : lock_(lock) {}

  /// A URL that is a relative path starts from `base`.
  GitOrigin fetch(const Import& import, const std::filesystem::path& base);
  /// Tells the version of the pack that an import with a `rev` got, so that ranges can take that one too.
  void note_version(const Import& import, const GitOrigin& origin, const std::string& version);

  /// Ends a pass over all imports. Fails when there have been too many.
  bool needs_another_pass();

 private:
  /// What the imports ask of one path in one repository.
  struct Demands {
    std::set<std::string> ranges;
    /// For each `rev`, the version of the pack there.
    std::map<std::string, std::string> revisions;
  };
  /// An import without a `rev`. The revision of `origin` is empty if there was none for it.
  struct Choice {
    std::string pack;
    std::string range;
    GitOrigin origin;
    std::filesystem::path base;
  };

  void choose_revision(const Import& import, const std::filesystem::path& base, GitOrigin& origin);
  std::string best_revision(const Choice& choice, const Demands& demands);
  bool stands(const Choice& choice);
  std::vector<std::string> tags_of(const GitOrigin& origin, const std::filesystem::path& base);

  const LockFile* lock_;
  /// Those of this pass alone; and, to choose by, with those of the pass before.
  std::map<std::string, Demands> demands_;
  std::map<std::string, Demands> expected_;
  std::vector<Choice> choices_;
  int passes_ = 0;
  std::map<std::string, std::vector<std::string>> tags_;
  std::map<std::string, GitOrigin> fetched_;
};

}  // namespace graft
