#include "engine/packs/lock_file.h"

#include <algorithm>

#include "engine/base/version.h"
#include "engine/packs/git_cache.h"
#include "engine/packs/pack_file.h"
#include "engine/rules/keys.h"
#include "engine/yaml/yaml.h"

namespace graft {
namespace {

constexpr const char* relock_hint = "if the change is meant, run 'graft packs lock' again";

PinnedPack read_pin(const Yaml& written, Problems& problems) {
  written.check_keys("a pinned pack", keys::pin, problems);
  const auto text = [&](std::string_view key) { return required(written, key, "pinned pack").as_text(); };
  PinnedPack pin{{text("name"), text("version"), text("sha256")}};
  if (written.find("git") == nullptr) return pin;
  pin.git = GitOrigin{text("git"), text("rev"), text("commit")};
  if (!is_full_commit(pin.git->commit))
    fail_at(written.find("commit")->span, "a commit is 40 or 64 hexadecimal digits");
  return pin;
}

}  // namespace

LockFile LockFile::read(const std::filesystem::path& path) {
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) {
    throw Error(fmt::format("--locked needs the lock file {}", path.string()),
                "'graft packs lock' writes it");
  }
  Problems problems;
  const Yaml document = parse_yaml(read_yaml_source(path), problems);
  check_format_version(document);
  document.check_keys("a lock file", keys::lock, problems);
  LockFile lock{path};
  if (const Yaml* packs = document.find("packs")) {
    for (const Yaml& pin : packs->as_items())
      problems.attempt(pin.span, [&] { lock.packs.push_back(read_pin(pin, problems)); });
  }
  problems.warnings_or_fail();
  return lock;
}

std::string LockFile::text() const {
  std::string text =
      "# Written by 'graft packs lock'. With --locked, graft takes these packs and no "
      "others.\nformat_version: 1\npacks:\n";
  for (const auto& [identity, git] : packs) {
    text += fmt::format("  - name: {}\n    version: {}\n    sha256: {}\n", yaml_quoted(identity.name),
                        yaml_quoted(identity.version), yaml_quoted(identity.sha256));
    if (git)
      text += fmt::format("    git: {}\n    rev: {}\n    commit: {}\n", yaml_quoted(git->url),
                          yaml_quoted(git->revision), yaml_quoted(git->commit));
  }
  return text;
}

std::vector<GitOrigin> LockFile::pins_of(const GitOrigin& origin) const {
  // An import's path is pinned as written, and counts from a file that the lock does not name.
  std::vector<GitOrigin> as_spelt;
  std::vector<GitOrigin> by_address;
  for (const PinnedPack& pin : packs) {
    if (!pin.git) continue;
    if (pin.git->url == origin.url) as_spelt.push_back(*pin.git);
    if (git_repository(pin.git->url, path.parent_path()) == origin.repository) by_address.push_back(*pin.git);
  }
  return as_spelt.empty() ? by_address : as_spelt;
}

std::string LockFile::commit_of(const GitOrigin& origin) const {
  for (const GitOrigin& pin : pins_of(origin)) {
    if (pin.revision == origin.revision) return pin.commit;
  }
  refuse_revision(origin.url, origin.revision);
}

void LockFile::refuse_revision(const std::string& url, const std::string& revision) const {
  throw Error(fmt::format("{} does not pin {} at {}", path.string(), url, revision), relock_hint);
}

const PinnedPack* LockFile::find(const std::string& name) const {
  const auto pin =
      std::ranges::find(packs, name, [](const PinnedPack& pinned) { return pinned.identity.name; });
  return pin != packs.end() ? &*pin : nullptr;
}

void LockFile::check(const PackIdentity& pack, bool is_builtin) const {
  const PinnedPack* pinned = find(pack.name);
  if (pinned == nullptr)
    throw Error(fmt::format("{} does not pin the pack '{}'", path.string(), pack.name), relock_hint);
  const PackIdentity& pin = pinned->identity;
  if (pin.sha256 == pack.sha256) return;
  const std::string difference =
      fmt::format("{} pins {} with sha256 {:.12}, but this is {} with {:.12}", path.string(), pin.version,
                  pin.sha256, pack.version, pack.sha256);
  if (!is_builtin)
    throw Error(fmt::format("the pack '{}' has changed: {}", pack.name, difference), relock_hint);
  throw Error(
      fmt::format("graft {} lacks the pinned version of the pack '{}': {}", version(), pack.name, difference),
      "the lock may be from a newer graft; use that one, or run 'graft packs lock' again");
}

std::filesystem::path default_lock_path(const std::vector<std::string>& packs) {
  for (const std::string& pack : packs) {
    if (pack_in_git(pack)) continue;
    std::filesystem::path file = locate_pack(pack).file;
    std::error_code ignored;
    if (std::filesystem::is_regular_file(file, ignored))
      return has_yaml_extension(file) ? file.replace_extension(".lock") : file += ".lock";
  }
  return lock_in_current_directory;
}

}  // namespace graft
