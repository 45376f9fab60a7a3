#include "engine/base/vectors.h"
#include "engine/packs/semver.h"
#include "tests/language/pack_fixtures.h"

namespace graft::testing {
namespace {

struct TaggedPacks : PacksInGit {
  TaggedPacks() {
    git({"tag", "-d", "v1"});
    git({"tag", "v1.2.0"});
    release("1.10.0", "1.10.0");
  }

  void release(const std::string& version, const std::string& tag) const {
    write("repo/pack.yaml", base_pack(version));
    commit();
    git({"tag", "-a", "-m", "Release", tag});
  }

  static std::string in_range(const std::string& range) {
    return fmt::format("imports: [{{git: repo, version: '{}'}}]", range);
  }
  std::string version(const std::string& top, const RuleOptions& options = {}) const {
    return load(top, options).packs[0].version;
  }
  std::string version_of_argument(const std::string& argument) const {
    return load_rules({.packs = {argument}}, vocabulary()).packs[0].version;
  }
};

TEST_CASE("the highest tag in range is no pre-release unless the range asks for one") {
  const std::vector<std::string> tags = {"latest", "v1",     "v1.9.0",      "1.10.0",      "v1.11.0-rc.1",
                                         "v2",     "v2.0.0", "v3.0.0-rc.2", "v3.0.0-rc.10"};
  const auto highest = [&](const std::vector<std::string>& ranges) {
    return highest_tag(tags, ranges).value_or("none");
  };
  CHECK(highest({"^1.2"}) == "1.10.0");
  CHECK(highest({"^1.2", "<1.10"}) == "v1.9.0");
  CHECK(highest({"*"}) == "v2.0.0");
  CHECK(highest({"^3"}) == "none");
  CHECK(highest({"^3.0.0-rc.1"}) == "v3.0.0-rc.10");
  CHECK(highest({">=1.0.0-rc.1, <2"}) == "1.10.0");
}

TEST_CASE_FIXTURE(TaggedPacks, "a version without a revision takes the highest tag in range") {
  release("2.0.0", "v2.0.0");
  CHECK(version(in_range("^1.2")) == "1.10.0");
  CHECK(version(in_range("~1.2")) == "1.2.0");
  CHECK(error(in_range("^3")) == Has{"repo has no tag in the range ^3"});
  CHECK(error(in_range("^3")) == Has{"v2.0.0"});
  CHECK(error(in_range("soon")) == Has{"is no version range"});
  CHECK(error("imports: [{git: repo}]") == Has{"needs a 'rev' or a 'version'"});
  CHECK(error("imports: [{git: nowhere, version: ^1}]") == Has{"cannot list the tags of nowhere"});
  git({"tag", "v1.11.0"});
  CHECK(error(in_range("^1.2")) == Has{"the pack's own 'version' is not"});
}

TEST_CASE_FIXTURE(TaggedPacks, "a lock pins the tag of a range, and then needs no repository") {
  load(in_range("^1.2"));
  lock();
  CHECK(read("top.lock") == Has{"rev: \"1.10.0\""});
  release("1.11.0", "v1.11.0");
  CHECK(version(in_range("^1.2")) == "1.11.0");
  std::filesystem::remove_all(*this / "repo");
  CHECK(version(in_range("^1.2"), {.locked = true}) == "1.10.0");
  CHECK(error(in_range("^2"), {.locked = true}) == Has{"does not pin repo at a tag in the range ^2"});
}

TEST_CASE_FIXTURE(TaggedPacks, "the imports of one pack agree on a tag") {
  write("wide.yaml", in_range("^1"));
  write("sub/narrow.yaml", "imports: [{git: ../repo, version: ~1.2}]");
  write("fixed.yaml", "imports: [{git: repo, rev: v1.2.0}]");
  write("new.yaml", in_range(">=1.5"));
  for (const char* top : {"imports: [wide.yaml, sub/narrow.yaml]", "imports: [wide.yaml, fixed.yaml]"}) {
    CHECK(version(top) == "1.2.0");
    lock();
    CHECK(version(top, {.locked = true}) == "1.2.0");
  }
  CHECK(error("imports: [new.yaml, sub/narrow.yaml]") == Has{"version conflict"});
}

TEST_CASE_FIXTURE(TaggedPacks, "a pack may be named as URL@REV, unless a path has that name") {
  const std::string repo = *this / "repo";
  CHECK(version_of_argument(repo + "@v1.2.0") == "1.2.0");
  CHECK(version_of_argument("file://" + repo + "@main") == "1.10.0");
  CHECK(version_of_argument(repo + "@~1.2") == "1.2.0");
  CHECK(error_of([&] { version_of_argument(repo + "@"); }) == Has{"is not a git revision"});
  CHECK(error_of([&] { version_of_argument("file://" + repo); }) == Has{"write URL@REV"});
  write("repo@v1.2.0/pack.yaml", base_pack("7.0.0"));
  CHECK(version_of_argument(repo + "@v1.2.0") == "7.0.0");

  const RuleOptions options{.packs = {repo + "@main"}, .locked = true, .lock_file = *this / "x.lock"};
  write("x.lock", lock_packs(options, vocabulary()).text());
  release("1.11.0", "v1.11.0");
  CHECK(load_rules(options, vocabulary()).packs[0].version == "1.10.0");
}

TEST_CASE("the user in a URL is not taken for the start of a revision") {
  const auto parts = [](const std::string& argument) {
    const std::optional<GitOrigin> git = pack_in_git(argument);
    return git ? git->url + " " + git->revision : "none";
  };
  CHECK(parts("git@example.invalid:team/packs.git@v1") == "git@example.invalid:team/packs.git v1");
  CHECK(parts("ssh://git@example.invalid:22/packs@feature/x") ==
        "ssh://git@example.invalid:22/packs feature/x");
  for (const char* other : {"git@example.invalid:packs.git", "https://me@example.invalid/packs",
                            "cleanup@1.0.0", "@v1", "./@team/none.yaml"})
    CHECK(parts(other) == "none");
}

TEST_CASE_FIXTURE(PacksInGit, "a repository of either object format is fetched, whatever the default") {
  {
    const ScopedVariable format("GIT_DEFAULT_HASH", "sha256");
    CHECK(ids(importing("main")) == "base/one base/two");
    std::filesystem::remove_all(*this / "repo/.git");
    git({"init", "-b", "main"});
  }
  commit();
  git({"tag", "v1.2.0"});
  const std::string head = git({"rev-parse", "HEAD"});
  REQUIRE(head.size() == 64);
  for (const std::string& top :
       {importing("main"), importing(head), importing(head.substr(0, 9)), TaggedPacks::in_range("^1")})
    CHECK(ids(top) == "base/one base/two");
  lock();
  std::filesystem::remove_all(*this / "cache");
  CHECK(ids(TaggedPacks::in_range("^1"), {.locked = true}) == "base/one base/two");
}

TEST_CASE_FIXTURE(PacksInGit, "a run without --locked says how it departs from the lock beside its pack") {
  load(importing("main"));
  lock();
  CHECK(load(importing("main")).warnings.empty());
  write("repo/pack.yaml", base_pack("2.0.0"));
  commit();
  const RuleSet rules = load(importing("main"));
  CHECK(rules.packs[0].version == "2.0.0");
  REQUIRE(rules.lock_departures.size() == 1);
  CHECK(rules.lock_departures[0].pack == "base");
  CHECK(rules.lock_departures[0].pinned.value_or(PackIdentity()).version == "1.2.0");
  CHECK(render(rules.warnings.at(0)) == Has{"top.lock: it takes 'base' 2.0.0 (main, commit"});
  CHECK(load(importing("main"), {.locked = true}).lock_departures.empty());
  CHECK(lock_packs({.packs = {*this / "top.yaml"}}, vocabulary()).warnings.empty());
}

TEST_CASE_FIXTURE(Packs, "an unpinned pack, a later pack's lock and an unreadable lock are departures too") {
  load("imports: [base.yaml]");
  lock();
  const auto departures = [&](const std::vector<std::string>& packs) {
    return join(mapped(load_rules({.packs = packs}, vocabulary()).lock_departures, &LockDeparture::message),
                "\n");
  };
  const std::string top = *this / "top.yaml";
  const std::string other = write("other.yaml", "rules: []");
  CHECK(departures({top, other}) == Has{"top.lock, which does not pin other"});
  CHECK(departures({other, top}).empty());
  write("base.yaml", base_pack("1.3.0"));
  CHECK(departures({other, top}) == Has{"it takes 'base' 1.3.0"});
  write("top.lock", "format_version: 2");
  CHECK(departures({top}) == Has{"which cannot be read"});
}

TEST_CASE_FIXTURE(TaggedPacks, "a range that only a discarded version asks for does not count") {
  release("1.11.0", "v1.11.0");
  const auto release_middle = [&](const std::string& version, const std::string& range) {
    write("repo/middle/pack.yaml",
          fmt::format("pack: middle\nversion: {}\nimports: [{{git: '{}', version: '{}'}}]", version,
                      *this / "repo", range));
    commit();
    git({"tag", "v" + version});
  };
  release_middle("5.0.0", "^1");
  release_middle("5.1.0", "~1.2");
  write("old.yaml", "imports: [{git: repo, path: middle/, version: ~5.0}, {git: repo, version: ~1.10}]");
  for (const char* top : {"imports: [{git: repo, path: middle, version: ^5}, old.yaml]",
                          "imports: [old.yaml, {git: repo, path: middle, version: ^5}]"}) {
    CHECK(version(top) == "1.10.0");
    lock();
    CHECK(version(top, {.locked = true}) == "1.10.0");
  }
}

TEST_CASE_FIXTURE(TaggedPacks, "choices of tags that never settle are an error") {
  write("repo/pack.yaml",
        fmt::format("pack: base\nversion: 1.11.0\nimports: [{{git: '{}', version: ~1.2}}]", *this / "repo"));
  commit();
  git({"tag", "v1.11.0"});
  CHECK(error(in_range("^1")) == Has{"the version of repo never settles"});
}

TEST_CASE_FIXTURE(TaggedPacks,
                  "a range agrees with another spelling of its URL, and with a commit or a branch") {
  git({"branch", "old", "v1.2.0"});
  for (const std::string& other :
       {fmt::format("{{git: 'file://{}/', path: ., version: ~1.2}}", *this / "repo"),
        fmt::format("{{git: repo, rev: '{}'}}", git({"rev-parse", "old"})),
        std::string("{git: repo/, rev: old}")}) {
    const std::string top = fmt::format("imports: [{{git: repo, version: ^1}}, {}]", other);
    CHECK(version(top) == "1.2.0");
    lock();
    CHECK(version(top, {.locked = true}) == "1.2.0");
  }
  CHECK(error("imports: [{git: repo, version: ^1.5}, {git: repo, rev: old}]") == Has{"version conflict"});
}

TEST_CASE_FIXTURE(TaggedPacks, "a departure offers --locked only where that would work") {
  const auto hint = [&](const std::string& argument) {
    const std::string other = write("other.yaml", "rules: []");
    return load_rules({.packs = {other, *this / argument}}, vocabulary()).warnings.at(0).hint;
  };
  write("other.lock",
        lock_packs({.packs = {write("other.yaml", "rules: []"), *this / "repo@^1"}}, vocabulary()).text());
  release("1.11.0", "v1.11.0");
  CHECK(hint("repo@^1") == Has{"add --locked"});
  for (const char* argument : {"repo@v1.2.0", "repo@~1.2", "repo@main"})
    CHECK(hint(argument) == Has{"would refuse"});
}

}  // namespace
}  // namespace graft::testing
