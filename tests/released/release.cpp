#include "tests/released/release.h"

#include <algorithm>

#include "engine/base/file.h"
#include "engine/base/hash.h"
#include "engine/base/text.h"

namespace graft::testing {

std::vector<std::filesystem::path> releases() {
  std::vector<std::filesystem::path> folders;
  for (const auto& entry : std::filesystem::directory_iterator(source_path("tests/released"))) {
    if (entry.is_directory()) folders.push_back(entry.path());
  }
  std::ranges::sort(folders);
  REQUIRE(!folders.empty());
  return folders;
}

std::vector<PinnedPack> released_packs(const std::filesystem::path& release) {
  return LockFile::read(release / "all-built-in.lock").packs;
}

const EmbeddedFile* kept_file(const PackIdentity& released) {
  for (const BuiltinVersion& kept : builtin_versions(released.name, embedded_files())) {
    if (kept.identity.sha256 == released.sha256) return kept.file;
  }
  return nullptr;
}

ReleaseCopy::ReleaseCopy(const std::filesystem::path& release) {
  std::filesystem::copy(release, path(), std::filesystem::copy_options::recursive);
  for (const std::string& line : lines_of(release / "borrowed.txt")) {
    const std::vector<std::string> fields = split(line, ' ');
    const FileContent content = read_file(source_path(fields.at(1)));
    const bool is_unchanged = sha256(content.bytes) == fields[0];
    REQUIRE_MESSAGE(is_unchanged,
                    fmt::format("{} has changed, but a release needs it as it was. Put the old file under "
                                "tests/data, and its new path in {}",
                                fields[1], (release / "borrowed.txt").string()));
    write(fields.at(2), content.bytes);
  }
}

Finished ReleaseCopy::graft(const std::string& arguments) const {
  return shell(R"("$@" )" + arguments, {build_path("graft")});
}

Finished ReleaseCopy::shell(const std::string& command, const std::vector<std::string>& words) const {
  std::vector<std::string> line = {"sh", "-c", R"(cd "$0" && )" + command, path()};
  line.insert(line.end(), words.begin(), words.end());
  return run_program(line);
}

std::vector<std::string> lines_of(const std::filesystem::path& file) {
  std::vector<std::string> lines = split(read_text_file(file), '\n');
  std::erase(lines, "");
  return lines;
}

}  // namespace graft::testing
