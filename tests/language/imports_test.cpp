#include "engine/notation/graph_notation.h"
#include "tests/language/pack_fixtures.h"

namespace graft::testing {
namespace {

TEST_CASE_FIXTURE(Packs, "imports run first, and a pack imported twice runs once") {
  write("sub dir/中.yaml", "imports: [../base.yaml]\nrules: [{id: own, match: y = Abs(x), replace: y = x}]");
  write("copy.yaml", base_pack());
  CHECK(ids("imports: [sub dir/中.yaml, base.yaml, copy.yaml]") == "base/one base/two 中/own");
  CHECK(load("imports: [default, cleanup]").rules.size() == load_rules({}, vocabulary()).rules.size());
}

TEST_CASE_FIXTURE(Packs, "a directory is a pack, with more rules in its rules folder") {
  write("team/pack.yaml", "patterns: {p(t): Neg(t)}");
  write("team/rules/b.yaml", "rules: [{id: b, match: y = p(x), replace: y = x}]");
  write("team/rules/a.YML", "rules: [{id: a, match: y = Abs(x), replace: y = x}]");
  CHECK(ids("imports: [{path: team}]") == "team/a team/b");
  CHECK(error("imports: [{path: team/rules}]") == Has{"has no pack.yaml"});
  CHECK(error("imports: [missing.yaml]") == Has{"there is no file or directory"});
}

TEST_CASE_FIXTURE(Packs, "names are looked up under GRAFT_PATH") {
  write("lib/acme/fusions.yaml", base_pack());
  const ScopedVariable search("GRAFT_PATH", *this / "none:" + *this / "lib");
  CHECK(ids("imports: [acme/fusions]") == "base/one base/two");
  CHECK(error("imports: [acme/fusion]") == Has{"did you mean 'acme/fusions'?"});
  CHECK(error("imports: [{pack: ../base}]") == Has{"cannot be the name of a pack"});
}

TEST_CASE_FIXTURE(Packs, "rules and packs can be disabled, by names that exist") {
  write("mid.yaml", "imports: [base.yaml]");
  CHECK(ids("imports: [{path: base.yaml, disable: [one]}]") == "base/two");
  CHECK(ids("imports: [{path: mid.yaml, disable: base/two}, base.yaml]") == "base/one");
  CHECK(ids("imports: [mid.yaml]", {.disable = {"mid"}}).empty());
  CHECK(ids("imports: [mid.yaml, base.yaml]", {.disable = {"mid", "base/one"}}) == "base/two");
  CHECK(error("imports: [mid.yaml]", {.disable = {"base/onee"}}) == Has{"did you mean 'base/one'?"});
  CHECK(error("imports: [{path: base.yaml, disable: [three]}]") == Has{"top.yaml:1:39"});
}

TEST_CASE_FIXTURE(Packs, "the outermost value of a parameter wins") {
  write("two.yaml", "imports: [{path: base.yaml, with: {limit: 2}}]");
  write("three.yaml", "imports: [{path: base.yaml, with: {limit: 3}}]");
  write("both.yaml", "imports: [two.yaml, three.yaml]");
  CHECK(limit("imports: [base.yaml, two.yaml]") == 2);
  CHECK(limit("imports: [{path: both.yaml, with: {base/limit: 4}}]") == 4);
  CHECK(limit("imports: [both.yaml]", {.set = {{"limit", "5"}}}) == 5);
  CHECK(limit("imports: [both.yaml]", {.disable = {"two"}}) == 3);
  CHECK(error("imports: [both.yaml]") == Has{"'two' sets base/limit to 2, but 'three' sets it to 3"});
  CHECK(error("imports: [base.yaml]", {.set = {{"limt", "5"}}}) == Has{"did you mean 'limit'?"});
  CHECK(error("imports: [base.yaml]", {.set = {{"limit", "1MB"}}}) == Has{"is a number, not a text"});
  CHECK(load("imports: [base.yaml]", {.set = {{"prefix", "[a-z]+"}}})
            .rules[1]
            .conditions[0]
            .operands[1]
            .literal == Literal("[a-z]+"));
}

TEST_CASE_FIXTURE(Packs, "cycles and conflicts are explained") {
  write("a.yaml", "imports: [top.yaml]");
  write("newer.yaml", base_pack("2.0.0"));
  write("mid.yaml", "imports: [newer.yaml]");
  CHECK(error("imports: [a.yaml]") == Has{"import cycle: top -> a -> top"});
  CHECK(error("imports: [{path: base.yaml, version: ^1.1}]") == "no error");
  CHECK(error("imports: [{path: base.yaml, version: ^2}]") == Has{"'top' needs 'base' ^2, but found 1.2.0"});
  CHECK(error("imports: [base.yaml, mid.yaml]") == Has{"newer.yaml, imported by 'mid')"});
  CHECK(error("format_version: 2\nrules: []") == Has{"needs a newer graft"});
}

TEST_CASE_FIXTURE(Packs, "imports that double at each step load at once, and their depth is bounded") {
  write("p0.yaml", "rules: []");
  for (int i = 1; i < 70; ++i)
    write(fmt::format("p{}.yaml", i), fmt::format("imports: [p{0}.yaml, ./p{0}.yaml]", i - 1));
  CHECK(load("imports: [p50.yaml]").packs.size() == 52);
  CHECK(error("imports: [p69.yaml]") == Has{"nested more than 64 deep"});
}

TEST_CASE_FIXTURE(Packs, "a lock refuses drift, but not other line endings") {
  const std::string top = "imports: [base.yaml]\n";
  CHECK(error(top, {.locked = true}) == Has{"needs the lock file"});
  lock();
  CHECK(error("imports: [base.yaml]\r\n", {.locked = true}) == "no error");
  CHECK(error("imports: [base.yaml, cleanup]", {.locked = true}) == Has{"does not pin the pack 'cleanup'"});
  write("base.yaml", base_pack() + "# changed");
  CHECK(error(top, {.locked = true}) == Has{"the pack 'base' has changed"});
}

TEST_CASE_FIXTURE(PacksInGit, "a revision is a tag, a branch or a commit") {
  const std::string first = git({"rev-parse", "HEAD"});
  write("repo/pack.yaml", base_pack("1.3.0"));
  commit();
  for (const std::string& revision : {first.substr(0, 8), first, std::string("v1")})
    CHECK(load(importing(revision)).packs[0].version == "1.2.0");
  CHECK(load("imports: [{git: repo, rev: main}]").packs[0].version == "1.3.0");
  CHECK(error(importing("v9")) == Has{"there is no revision 'v9'"});
  CHECK(error("imports: [{git: nowhere, rev: main}]") == Has{"cannot fetch nowhere"});
}

TEST_CASE_FIXTURE(PacksInGit, "a lock holds a moving branch, and then needs no repository") {
  load(importing("main"));
  lock();
  write("repo/pack.yaml", base_pack("1.3.0"));
  commit();
  std::filesystem::remove_all(*this / "cache");
  CHECK(load(importing("main"), {.locked = true}).packs[0].version == "1.2.0");
  CHECK(load(importing("main")).packs[0].version == "1.3.0");
  std::filesystem::remove_all(*this / "repo");
  CHECK(load(importing("main"), {.locked = true}).packs[0].version == "1.2.0");
  CHECK(error(importing("v1"), {.locked = true}) == Has{"does not pin file://"});
}

TEST_CASE_FIXTURE(PacksInGit, "a pack from git reads nothing outside its repository") {
  write("repo/sub/inside.yaml", "imports: [../pack.yaml]");
  write("repo/outside.yaml", fmt::format("imports: [{}]", *this / "base.yaml"));
  std::filesystem::create_symlink(*this / "base.yaml", *this / "repo/link.yaml");
  commit();
  CHECK(ids(importing("main", "path: sub/inside.yaml")) == "base/one base/two");
  CHECK(error(importing("main", "path: outside.yaml")) == Has{"leads out of the repository"});
  CHECK(error(importing("main", "path: ../..")) == Has{"leads out of the repository"});
  CHECK(error(importing("main", "path: link.yaml")) == Has{"has no pack link.yaml"});
}

TEST_CASE_FIXTURE(PacksInGit, "a URL or a revision is never an option or a command") {
  const std::string marker = *this / "marker";
  for (const std::string& url : {"--upload-pack=touch " + marker, "ext::touch " + marker}) {
    CHECK(error(fmt::format("imports: [{{git: '{}', rev: main}}]", url)) == Has{"is not a git URL"});
  }
  for (const std::string& revision :
       {"--upload-pack=touch " + marker, "main; touch " + marker, std::string("main:other")}) {
    CHECK(error(importing(revision)) == Has{"is not a git revision"});
  }
  CHECK(error(fmt::format("imports: [{{git: 'repo; touch {}', rev: main}}]", marker)) == Has{"cannot fetch"});
  CHECK(!std::filesystem::exists(marker));
}

TEST_CASE_FIXTURE(Packs, "a test has its graphs, and its rule with the test's parameters") {
  const std::string file = write("top.yaml", R"(
params: {limit: 1}
rules:
  - id: r
    match: y = Relu(x)
    where: x.rank > limit
    replace: y = x
    fires: 1
    tests:
      - given: a = Placeholder(dtype=float32); r = Relu(a); n = Neg(r); y = Abs(a)
        outputs: [n, y]
        keep: r
        with: {limit: 7}
        expect: unchanged
      - {name: gone, given: a = 1.0; y = Neg(Relu(a)), expect: y = Neg(a)}
)");
  const std::vector<RuleTest> tests = load_tested_pack(file, {}, vocabulary()).rules.at(0).tests;
  REQUIRE(tests.size() == 2);
  CHECK(tests[0].given.boundary.outputs == std::vector<std::string>{"n", "y"});
  CHECK(tests[0].given.boundary.kept == std::vector<std::string>{"r"});
  CHECK(!tests[0].expected);
  CHECK(tests[0].rules.rules[0].conditions[0].operands[1].literal == Literal(int64_t{7}));
  CHECK(tests[0].rules.rules[0].min_firings == 0);
  CHECK(tests[1].name == "gone");
  CHECK(canonical_notation(*tests[1].expected) == "y = Neg(1.0)\n");
}

}  // namespace
}  // namespace graft::testing
