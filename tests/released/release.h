#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/packs/lock_file.h"
#include "tests/support/testing.h"

// README.md in this folder describes what is stored for each release.

namespace graft::testing {

/// The folder of each release.
std::vector<std::filesystem::path> releases();

/// The built-in packs of a release.
std::vector<PinnedPack> released_packs(const std::filesystem::path& release);
/// The file in today's program that has this text; null if none has.
const EmbeddedFile* kept_file(const PackIdentity& released);

/// A release's folder, with the files that it borrows, to run commands in.
class ReleaseCopy : public Scratch {
 public:
  explicit ReleaseCopy(const std::filesystem::path& release);

  /// `arguments` are as a shell takes them.
  Finished graft(const std::string& arguments) const;
  /// Any command line, where "$@" stands for `words`.
  Finished shell(const std::string& command, const std::vector<std::string>& words = {}) const;
};

/// Without the empty ones.
std::vector<std::string> lines_of(const std::filesystem::path& file);

}  // namespace graft::testing
