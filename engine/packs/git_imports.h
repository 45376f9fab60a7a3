#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/packs/lock_file.h"
#include "engine/packs/pack_file.h"

namespace graft {

/// The imports from git of one run: which revision each gets, and its files. A run holds one pack of each
/// name, so a `version` without a `rev` gets the highest tag that suits every import of that pack met so far.
class GitImports {
 public:
  /// `lock` may be null. With one, only what it pins is taken, and no repository is asked for its tags.
  explicit GitImports(const LockFile* lock) : lock_(lock) {}

  /// A URL that is a relative path starts from `base`.
  GitOrigin fetch(const Import& import, const std::filesystem::path& base);

  /// Ends a pass over all imports. True if a later import would have changed the choice for an earlier one,
  /// which a further pass mends.
  bool needs_another_pass();

 private:
  /// What the imports ask of one path in one repository.
  struct Demands {
    std::set<std::string> ranges;
    /// The `rev`s that are versions.
    std::set<std::string> tags;
    /// The revisions of this pass.
    std::set<std::string> taken;
  };

  std::string choose_tag(const Import& import, const std::filesystem::path& base, const Demands& demands);
  std::vector<std::string> tags_of(const std::string& url, const std::filesystem::path& base);

  const LockFile* lock_;
  std::map<std::string, Demands> demands_;
  bool has_new_demands_ = false;
  std::map<std::string, std::vector<std::string>> tags_;
  std::map<std::string, GitOrigin> fetched_;
};

}  // namespace graft
