#include "engine/base/json.h"
#include "tests/cli/shell_scratch.h"

namespace graft::testing {
namespace {

struct CheckedModel : ShellScratch {
  CheckedModel() {
    write("in.pbtxt", R"(
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } attr { key: "shape" value { shape { dim { size: 2 } } } } }
node { name: "n" op: "Neg" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
node { name: "y" op: "Square" input: "n" attr { key: "T" value { type: DT_FLOAT } } })");
    write("lib.yaml",
          "rules: [{id: square, match: y = Square(x), replace: 'y = Pow(x, 2)', numerics: rounding}]");
    write("p.yaml", R"(imports: [lib.yaml]
rules:
  - {id: product, overrides: lib/square, match: y = Square(Neg(x)), replace: y = x * x}
checks:
  - id: no-mul
    forbid: n = Mul(...)
    where: n.attrs.T == float32
    message: No </script> products.
  - {id: known, allow_ops: [Mul], severity: warning}
  - {id: no-double, forbid: n = Mul(...), where: n.attrs.T == float64}
)");
  }
};

TEST_CASE_FIXTURE(CheckedModel, "a failed check exits 1 and writes the audit and the report, but no model") {
  const Finished run =
      shell("graft rewrite in.pbtxt --rules p.yaml -o out.pb --audit a.json --report r.html");
  CHECK(run.exit_code == 1);
  CHECK(!std::filesystem::exists(*this / "out.pb"));
  CHECK(run.out == Has{"Checks: 1 passed, 1 failed (p/no-mul), 1 warned (p/known)"});
  CHECK(run.err ==
        Has{"error: the check 'p/no-mul' fails at 1 node: No </script> products.\n --> p.yaml:5:9"});
  CHECK(run.err == Has{"  y (Mul), made by p/product (p.yaml:3)\n"});
  CHECK(run.err != Has{"differ"});
  const Json audit = Json::parse(read("a.json"));
  CHECK(audit["output"]["written"] == false);
  CHECK(audit["verification"]["status"] == "equivalent");
  CHECK(audit["checks"][0]["violations"] ==
        Json::parse(R"([{"node": "y", "function": null, "op": "Mul", "with": [],
      "causes": [{"node": "y", "action": "made", "rule": "p/product", "source": "p.yaml:3"}]}])"));
  CHECK(audit["checks"][2]["passed"] == true);
  CHECK(read("r.html") == Has{"No \\u003c/script> products."});
  CHECK(read("r.html") != Has{"</script> products"});
  CHECK(shell("graft why a.json y").out == Has{"The check p/no-mul (p.yaml:5) fails at y\n  # No </script>"});
  CHECK(Json::parse(shell("graft why a.json x --json").out)["histories"][0]["failed_checks"][0]["check"] ==
        "p/known");
}

TEST_CASE_FIXTURE(CheckedModel,
                  "checks run in a dry run and without verification, and a warning stops nothing") {
  const Finished quiet = shell("graft rewrite in.pbtxt --rules p.yaml --dry-run --verify off --quiet");
  CHECK(quiet.exit_code == 1);
  CHECK(quiet.err == Has{"made by p/product"});
  CHECK(quiet.err != Has{"Placeholder"});
  const Finished warned = shell("graft rewrite in.pbtxt --rules p.yaml --disable no-mul -o out.pb");
  CHECK(warned.exit_code == 0);
  CHECK(warned.err == Has{"warning: the check 'p/known' fails at 1 node"});
  CHECK(std::filesystem::exists(*this / "out.pb"));
}

TEST_CASE_FIXTURE(CheckedModel, "explain says why a check does or does not fail at a node") {
  const auto explained = [&](const std::string& check, const std::string& node) {
    const Finished run = shell("graft explain in.pbtxt --rules p.yaml --rule " + check + " --node " + node);
    return run.out + run.err;
  };
  CHECK(explained("no-mul", "y") == Has{"the check fails at y (Mul), made by p/product"});
  CHECK(explained("no-mul", "x") == Has{"'x' is Placeholder, not Mul"});
  CHECK(explained("no-double", "y") == Has{"the condition `n.attrs.T == float64` is false"});
  CHECK(explained("known", "y") == Has{"the check allows Mul"});
  CHECK(explained("known", "n") == Has{"p/product removed or renamed the node"});
  CHECK(explained("known", "nothing") == Has{"error:"});
  CHECK(explained("no-mull", "y") == Has{"did you mean 'no-mul'?"});
}

TEST_CASE_FIXTURE(CheckedModel, "test runs the tests of checks") {
  write("t.yaml", R"(params: {least: 1}
checks:
  - id: c
    forbid: Erf(x)
    where: x.rank >= least
    tests:
      - {given: 'y = Erf([1.0])', expect: fails, nodes: y}
      - {given: 'y = Erf([1.0])', expect: passes, with: {least: 2}}
      - {given: 'y = Erf([1.0])', expect: passes, name: lenient}
      - {given: 'y = Erf(1.0)', expect: fails, name: strict}
      - {given: 'a = Erf([1.0]); y = Erf(a)', expect: fails, nodes: y, name: exact}
)");
  const Finished run = shell("graft test t.yaml --rule c");
  CHECK(run.exit_code == 1);
  CHECK(run.out == Has{"lenient (t.yaml:9): the check fails, but should pass\n  fails at y (Erf)"});
  CHECK(run.out == Has{"strict (t.yaml:10): the check passes, but should fail"});
  CHECK(run.out == Has{"exact (t.yaml:11): the check should fail at just these nodes: y"});
  CHECK(run.out == Has{"t: 0 rules, 1 check, 3 of 5 tests failed"});
  write("bad.yaml", R"(checks: [{id: c, forbid: Erf(_), tests: [{given: y = Erf(1.0), expect: unchanged},
    {given: y = Erf(1.0), expect: fails, nodes: z}]}])");
  const Finished linted = shell("graft lint bad.yaml");
  CHECK(linted.out == "2 errors\n");
  CHECK(linted.err == Has{"write passes or fails"});
}

TEST_CASE_FIXTURE(CheckedModel, "lint counts checks, and packs lists them") {
  CHECK(shell("graft lint p.yaml").out == "1 pack, 1 rule, 3 checks: no problems\n");
  CHECK(shell("graft packs p.yaml").out == Has{"check: error    No </script> products."});
  CHECK(shell("graft packs p.yaml --markdown").out == Has{"### p/known"});
  CHECK(Json::parse(shell("graft packs p.yaml --json").out)["packs"][0]["checks"][1]["severity"] ==
        "warning");
}

TEST_CASE_FIXTURE(CheckedModel, "an override shows in the summary, the audit, why, explain and packs") {
  CHECK(shell("graft rewrite in.pbtxt --rules p.yaml --dry-run --audit a.json").out ==
        Has{"Overridden: lib/square by p/product"});
  CHECK(Json::parse(read("a.json"))["rules"][0]["overrides"] == Json::array({"lib/square"}));
  CHECK(shell("graft why a.json y").out == Has{"p/product (p.yaml:3), round 1, overriding lib/square"});
  const std::string explained = shell("graft explain in.pbtxt --rules p.yaml --rule lib/square --node y").out;
  CHECK(explained == Has{"p/product fired"});
  CHECK(explained == Has{"p/product overrides lib/square"});
  CHECK(shell("graft packs p.yaml").out == Has{"(overrides lib/square)"});
}

TEST_CASE_FIXTURE(CheckedModel, "a departure from the lock is in the terminal and in the audit") {
  REQUIRE(shell("graft packs lock lib.yaml && echo '\nversion: 2.0.0' >> lib.yaml").exit_code == 0);
  const Finished run = shell("graft rewrite in.pbtxt --rules lib.yaml --dry-run --audit a.json");
  CHECK(run.exit_code == 0);
  CHECK(run.err == Has{"warning: this run departs from lib.lock: it takes 'lib' 2.0.0"});
  const Json departure = Json::parse(read("a.json"))["lock_departures"][0];
  CHECK(departure["lock"] == "lib.lock");
  CHECK(departure["pinned"]["version"] == "0.0.0");
  for (const std::string command :
       {"packs lib.yaml", "find in.pbtxt 'Neg(_)' --rules lib.yaml", "lint lib.yaml"}) {
    CHECK(shell("graft " + command).err == Has{"departs from lib.lock"});
    CHECK(shell("graft " + command + " --locked").exit_code == 2);
  }
}

TEST_CASE_FIXTURE(CheckedModel, "URL@REV names a pack on the command line and in a pipeline file") {
  write("recipe/graft.yaml", "model: ../in.pbtxt\nrules: [repo@v1]\ndry-run: true");
  REQUIRE(shell("export GIT_CONFIG_GLOBAL=/dev/null && git init -q recipe/repo && cp lib.yaml recipe/repo && "
                "cd recipe/repo && git add . && git -c user.name=test -c user.email=test@example.invalid "
                "commit -qm One && git tag v1")
              .exit_code == 0);
  CHECK(shell("graft packs recipe/repo@v1").out == Has{"lib 0.0.0 (recipe/repo at v1)"});
  CHECK(shell("graft rewrite --config recipe/graft.yaml").out == Has{"lib/square"});
}

TEST_CASE_FIXTURE(CheckedModel, "an undecided check is not said to pass, and stops nothing") {
  write("u.yaml", "checks: [{id: c, forbid: n = Neg|Placeholder(...), where: n.attrs.T == int32}]");
  const Finished run = shell("graft rewrite in.pbtxt --rules u.yaml -o out.pb --audit a.json");
  CHECK(run.exit_code == 0);
  CHECK(run.out == Has{"Checks: 0 passed, 1 undecided at 1 node (u/c)"});
  CHECK(run.err == Has{"warning: the check 'u/c' is undecided at 1 node"});
  CHECK(run.err == Has{"  x (Placeholder): `n.attrs.T` is not known\n"});
  CHECK(
      Json::parse(read("a.json"))["checks"][0]["undecided"] ==
      Json::parse(
          R"([{"node": "x", "function": null, "op": "Placeholder", "term": "n.attrs.T", "reason": "is not known"}])"));
}

TEST_CASE_FIXTURE(CheckedModel, "a lock of URL@REV holds from any directory, however the path is spelt") {
  write("repo/pack.yaml", "pack: shared\nversion: 1.0.0\nrules: []");
  write("sub/run.yaml",
        "{model: ../in.pbtxt, rules: [../repo@^1], dry_run: true, locked: true, lock_file: run.lock}");
  REQUIRE(shell("cd repo && export GIT_CONFIG_GLOBAL=/dev/null && git init -q && git add . && "
                "git -c user.name=test -c user.email=test@example.invalid commit -qm Start && git tag v1.0.0")
              .exit_code == 0);
  for (const char* locking : {"cd sub && graft packs lock ../repo@^1 --lock-file run.lock",
                              "graft packs lock repo@^1 --lock-file sub/run.lock"}) {
    REQUIRE(shell(locking).exit_code == 0);
    CHECK(read("sub/run.lock") == Has{"git: \"../repo\""});
    CHECK(shell("graft rewrite --config sub/run.yaml").exit_code == 0);
    CHECK(shell("cd sub && graft rewrite --config run.yaml").exit_code == 0);
    CHECK(shell("graft lint ./repo/@v1.0.0 --locked --lock-file sub/run.lock").exit_code == 0);
  }
  CHECK(shell("cp -R repo copy && graft lint copy@^1 --locked --lock-file sub/run.lock").err ==
        Has{"does not pin copy"});
}

TEST_CASE_FIXTURE(CheckedModel, "--quiet does not hide a departure from a lock") {
  REQUIRE(shell("graft packs lock lib.yaml && echo ' # Changed' >> lib.yaml").exit_code == 0);
  for (const char* command :
       {"graft rewrite in.pbtxt --rules lib.yaml --dry-run -q", "graft lint lib.yaml -q"})
    CHECK(shell(command).err == Has{"warning: this run departs from lib.lock"});
}

TEST_CASE_FIXTURE(CheckedModel, "explain says that a rule or a check was left out") {
  write("none.yaml", "imports: [{path: lib.yaml, only: []}]");
  CHECK(shell("graft explain in.pbtxt --rules none.yaml --rule square --node y").err ==
        Has{"'lib/square' is left out"});
  CHECK(shell("graft explain in.pbtxt --rules p.yaml --disable known --rule p/known --node y").err ==
        Has{"'p/known' is left out"});
}

TEST_CASE_FIXTURE(CheckedModel, "find knows the sub-patterns and ops of --rules, but not their parameters") {
  write("s.yaml", "params: {k: 2}\nops: [AcmeFoo]\npatterns: {raised(t): 'Pow(t, k)'}\nimports: [lib.yaml]");
  CHECK(shell("graft find in.pbtxt 'raised(Neg(k))' --rules s.yaml").out == Has{"1 match"});
  CHECK(shell("graft find in.pbtxt 'AcmeFoo(...)' --rules s.yaml").out == "0 matches\n");
}

TEST_CASE_FIXTURE(CheckedModel, "a catalogue holds no control characters") {
  write("e.yaml", R"({description: "a\e[1m", checks: [{id: c, forbid: Neg(_), description: "b\e[31m"}]})");
  const std::string page = shell("graft packs e.yaml --markdown").out;
  CHECK(page == Has{"b\\x1b[31m"});
  CHECK(page != Has{"\x1b"});
}

}  // namespace
}  // namespace graft::testing
