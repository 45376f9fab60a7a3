#include "engine/base/json.h"
#include "engine/io/save.h"
#include "tests/cli/shell_scratch.h"
#include "tests/support/notation.h"

namespace graft::testing {
namespace {

constexpr const char* pack_that_forbids_neg = R"(pack: p
checks:
  - {id: no-neg, forbid: n = Neg(x), message: 'See [{this}](there).'}
  - {id: no-abs, forbid: n = Abs(x), severity: warning}
)";
constexpr const char* pack_with_wrong_rule = R"(pack: p
rules:
  - id: wrong
    match: y = Abs(x)
    replace: y = Neg(x)
    tests:
      - {given: 'x = Placeholder(dtype=float32, shape=[4]); y = Abs(x)', expect: unchanged}
)";
constexpr const char* pack_with_typo = "rules:\n  - {id: a, match: y = Rleu(x), replace: y = x}\n";

struct Scanned : ShellScratch {
  Scanned() {
    std::filesystem::create_directory(*this / ".git");
    save_model(model_of("x = Placeholder(dtype=float32, shape=[4]); a = Neg(x); b = Neg(a); y = Abs(b)"),
               *this / "in.pb", Format::binary_graph);
  }

  /// The one run of the log that the command writes.
  Json scan(const std::string& command, int exit_code) const {
    const Finished run = shell(command + " --sarif -");
    CHECK_MESSAGE(run.exit_code == exit_code, run.err);
    return Json::parse(run.out).at("runs").at(0);
  }

  /// A line for each result, as "error p/check p.yaml:3 node".
  static std::string results_of(const Json& run) {
    std::string text;
    for (const Json& result : run.at("results")) {
      const Json& location = result.at("locations").at(0);
      const Json& place = location.at("physicalLocation");
      text += fmt::format("{} {} {}:{}", result.value("level", ""), result.value("ruleId", ""),
                          place.at("artifactLocation").value("uri", ""),
                          place.at("region").value("startLine", 0));
      for (const Json& node : location.value("logicalLocations", Json::array()))
        text += " " + node.value("name", "");
      text += "\n";
    }
    return text;
  }
};

TEST_CASE_FIXTURE(Scanned, "SARIF has a result for each node that fails a check, from the repository's top") {
  write("my packs/é#1.yaml", pack_that_forbids_neg);
  const Json run = scan("cd 'my packs' && graft rewrite ../in.pb --dry-run --rules \"$PWD/é#1.yaml\"", 1);
  CHECK(results_of(run) ==
        "error p/no-neg my%20packs/%C3%A9%231.yaml:3 a\n"
        "error p/no-neg my%20packs/%C3%A9%231.yaml:3 b\n"
        "warning p/no-abs my%20packs/%C3%A9%231.yaml:4 y\n");
  const Json& results = run["results"];
  CHECK(results[0]["message"]["text"] == "the check 'p/no-neg' fails at a (Neg): See [{{this}}] (there).");
  CHECK(results[0]["partialFingerprints"] != results[1]["partialFingerprints"]);
}

TEST_CASE_FIXTURE(Scanned, "SARIF puts a wrong result at its rule, and a failed test at the test") {
  write("packs/p.yaml", pack_with_wrong_rule);
  CHECK(results_of(scan("graft rewrite in.pb --dry-run --rules packs/p.yaml", 1)) ==
        "error p/wrong packs/p.yaml:3 y\n");
  CHECK(results_of(scan("graft test packs/p.yaml", 1)) ==
        "error p/wrong packs/p.yaml:7\nerror p/wrong packs/p.yaml:3\n");
}

TEST_CASE_FIXTURE(Scanned, "SARIF puts a count that is not met at its rule") {
  write("p.yaml", "rules:\n  - {id: a, match: y = Relu(Relu(x)), replace: y = Relu(x), fires: 1}\n");
  CHECK(results_of(scan("graft rewrite in.pb --dry-run --rules p.yaml", 1)) == "error p/a p.yaml:2\n");
}

TEST_CASE_FIXTURE(Scanned, "each command writes SARIF when all is well, and when a pack does not load") {
  for (const std::string command : {"graft lint", "graft test", "graft rewrite in.pb --dry-run --rules"}) {
    CAPTURE(command);
    write("p.yaml", "checks: [{id: no-relu, forbid: n = Relu(x)}]");
    CHECK(scan(command + " p.yaml", 0)["results"] == Json::array());
    shell(command + " p.yaml --sarif out.sarif");
    write("p.yaml", pack_with_typo);
    CHECK(shell(command + " p.yaml --sarif out.sarif").exit_code == 2);
    CHECK(results_of(Json::parse(read("out.sarif"))["runs"][0]) == "error graft/lint p.yaml:2\n");
  }
}

TEST_CASE_FIXTURE(Scanned, "an error that is in no pack marks the SARIF run as failed") {
  const Json invocation = scan("graft rewrite absent.pb --dry-run", 2)["invocations"][0];
  CHECK(invocation["executionSuccessful"] == false);
  CHECK(invocation["toolExecutionNotifications"][0].dump() == Has{"absent.pb"});
}

TEST_CASE_FIXTURE(Scanned, "SARIF carries the text of a pack that is built in or from git") {
  save_model(model_of("y = Erfinv(x)"), *this / "odd.pb", Format::binary_graph);
  const Json built_in = scan("graft rewrite odd.pb --dry-run --verify off --rules opencv", 1);
  CHECK(results_of(built_in) == Has{" graft-built-in/opencv.yaml:"});
  CHECK(built_in["artifacts"][0]["contents"].dump() == Has{"pack: opencv"});

  write("repo/pack.yaml", pack_that_forbids_neg);
  shell(
      "cd repo && git init && git add . && git -c user.name=test -c user.email=test commit -m A && git tag "
      "v1");
  const Json fetched = scan("graft rewrite in.pb --dry-run --rules ./repo@v1", 1);
  CHECK(results_of(fetched) == Has{"/pack.yaml:3 a\n"});
  CHECK(fetched["artifacts"][0]["location"]["uriBaseId"] == "GIT_CACHE");
  CHECK(fetched["artifacts"][0]["contents"]["text"] == pack_that_forbids_neg);
}

TEST_CASE_FIXTURE(Scanned, "SARIF is never written over an input, even one of a pack that does not load") {
  write("lib.yaml", pack_that_forbids_neg);
  write("good.yaml", "imports: [lib.yaml]");
  write("bad.yaml", std::string("imports: [lib.yaml]\n") + pack_with_typo);
  shell("graft packs lock good.yaml");
  const std::string before = shell("cksum *.*").out;
  for (const std::string command : {"graft lint ", "graft test ", "graft rewrite in.pb -o out.pb --rules "}) {
    for (const char* rest : {"good.yaml --sarif good.yaml", "good.yaml --sarif lib.yaml",
                             "good.yaml --sarif good.lock", "bad.yaml --sarif lib.yaml"}) {
      const Finished run = shell(command + rest);
      CHECK(run.exit_code == 2);
      CHECK(run.err == Has{"error: --sarif "});
    }
  }
  for (const std::string file : {"in.pb", "out.pb"})
    CHECK(shell("graft rewrite in.pb -o out.pb --rules bad.yaml --sarif " + file).exit_code == 2);
  CHECK(shell("cksum *.*").out == before);
}

}  // namespace
}  // namespace graft::testing
