#include "engine/base/json.h"
#include "engine/io/save.h"
#include "tests/cli/shell_scratch.h"
#include "tests/support/notation.h"

namespace graft::testing {
namespace {

/// An export, the same with new weights, and one with another activation. old.json is the first one's audit.
struct WeeklyExports : ShellScratch {
  WeeklyExports() {
    save("first.pb", "[?, 2]", "[[1.0, 2.0], [3.0, 4.0]]", "Relu");
    save("retrained.pb", "[?, 2]", "[[0.5, 0.5], [0.5, 0.5]]", "Relu");
    save("changed.pb", "[?, 2]", "[[1.0, 2.0], [3.0, 4.0]]", "LeakyRelu");
    REQUIRE(shell("graft rewrite first.pb --dry-run --audit old.json").exit_code == 0);
  }

  void save(const std::string& name, const char* shape, const char* weights, const char* activation) const {
    save_model(model_of(fmt::format("x = Placeholder(dtype=float32, shape={}); w = Const(value={}, "
                                    "dtype=float32); y = {}(MatMul(Identity(x), w))",
                                    shape, weights, activation)),
               *this / name, Format::binary_graph);
  }

  bool has(const char* name) const { return std::filesystem::exists(*this / name); }
};

TEST_CASE_FIXTURE(WeeklyExports, "new weights pass the baseline, and are no difference to diff") {
  const Finished run = shell("graft rewrite retrained.pb -o out.pb --baseline old.json --audit new.json");
  CHECK(run.exit_code == 0);
  CHECK(run.out == Has{"Baseline: matches old.json\nWrote out.pb"});
  CHECK(Json::parse(read("new.json"))["baseline"]["fails_baseline"] == false);
  CHECK(shell("graft diff old.json new.json").exit_code == 0);
  CHECK(shell("graft rewrite first.pb --dry-run --bind 'w=[[5, 6], [7, 8]]' --baseline old.json").exit_code ==
        0);
}

TEST_CASE_FIXTURE(WeeklyExports, "a new op fails the baseline by name, and all is written but the model") {
  write("out.pb", "last week's");
  const Finished run =
      shell("graft rewrite changed.pb -o out.pb --baseline old.json --audit new.json --report r.html -q");
  CHECK(run.exit_code == 1);
  CHECK(run.err == Has{"error: the rewrite differs from the baseline old.json"});
  CHECK(run.err == Has{"@@ ops\n  LeakyRelu  0 -> 1\n  Relu       1 -> 0\n"});
  CHECK(read("out.pb") == "last week's");
  const Json audit = Json::parse(read("new.json"));
  CHECK(audit["output"]["written"] == false);
  CHECK(audit["baseline"]["differences"][0] ==
        Json{{"in", "ops"}, {"name", "LeakyRelu"}, {"before", 0}, {"after", 1}, {"fails_baseline", true}});
  CHECK(read("r.html") == Has{"differs from the baseline in ops (LeakyRelu, Relu)"});
  // The failed run's audit is how the change is accepted.
  CHECK(shell("graft rewrite changed.pb -o out.pb --baseline new.json").exit_code == 0);
}

TEST_CASE_FIXTURE(WeeklyExports, "another shape fails the baseline, with or without an audit") {
  save("fixed.pb", "[8, 2]", "[[1.0, 2.0], [3.0, 4.0]]", "Relu");
  const Finished run = shell("graft rewrite fixed.pb -o out.pb --verify off --baseline old.json");
  CHECK(run.exit_code == 1);
  CHECK(run.err == Has{"serving_default input x   float32[?, 2] -> float32[8, 2]"});
  CHECK(run.err == Has{"serving_default output y  float32[?, 2] -> float32[8, 2]"});
}

TEST_CASE_FIXTURE(WeeklyExports,
                  "a baseline holds in any format of the result, and may be the printed summary") {
  shell("graft rewrite first.pb -o saved --json > summary.json");
  CHECK(shell("graft rewrite retrained.pb -o out.pb --baseline summary.json").exit_code == 0);
}

TEST_CASE_FIXTURE(WeeklyExports, "a pipeline file's baseline counts from that file") {
  write("ci/graft.yaml", "model: ../changed.pb\nout: out.pb\nbaseline: ../old.json\nsarif: out.sarif\n");
  CHECK(shell("graft rewrite --config ci/graft.yaml").exit_code == 1);
  CHECK(!has("ci/out.pb"));
  CHECK(read("ci/out.sarif") == Has{"LeakyRelu: 0 -> 1"});
}

TEST_CASE_FIXTURE(WeeklyExports, "a bad baseline is refused before the model is read") {
  write("cut.json", read("old.json").substr(0, 200));
  write("strict.yaml", "checks: [{id: none, allow_ops: [Const]}]");
  shell("graft rewrite first.pb --dry-run --rules strict.yaml --audit rejected.json");
  const auto refusal = [&](const std::string& baseline) {
    const Finished run = shell("graft rewrite absent.pb -o out.pb --baseline " + baseline);
    CHECK(run.exit_code == 2);
    return run.err;
  };
  CHECK(refusal("absent.json") == Has{"--baseline: cannot read absent.json"});
  CHECK(refusal("first.pb") == Has{"first.pb: this is not an audit"});
  CHECK(refusal("cut.json") == Has{"the audit is damaged"});
  CHECK(refusal("rejected.json") == Has{"its check 'strict/none' failed"});
  CHECK(refusal("''") == Has{"--baseline: the path is empty"});
}

TEST_CASE_FIXTURE(WeeklyExports, "nothing is written over the baseline") {
  const std::string baseline = read("old.json");
  for (const std::string flags : {"--dry-run --audit ./old.json", "--dry-run --report old.json",
                                  "--dry-run --sarif old.json", "--format pb -o old.json"}) {
    const Finished run = shell("graft rewrite changed.pb --baseline old.json " + flags);
    CHECK(run.exit_code == 2);
    CHECK(run.err == Has{"would overwrite"});
  }
  CHECK(read("old.json") == baseline);
}

TEST_CASE_FIXTURE(WeeklyExports, "a rule that was renamed passes, and one that overrides it does not") {
  const std::string rule = "match: y = Identity(x), replace: y = x}]\n";
  write("p.yaml", "rules: [{id: old, " + rule);
  write("q.yaml", "imports: [p.yaml]\nrules: [{id: mine, overrides: p/old, " + rule);
  shell("graft rewrite first.pb --rules p.yaml --dry-run --audit p.json");
  CHECK(shell("graft rewrite first.pb --rules q.yaml --dry-run --baseline p.json").err ==
        Has{"q/mine  0 -> 1"});
  write("p.yaml", "former_ids: {old: new}\nrules: [{id: new, " + rule);
  CHECK(shell("graft rewrite first.pb --rules p.yaml --dry-run --baseline p.json").exit_code == 0);
}

TEST_CASE_FIXTURE(WeeklyExports, "diff knows audits by their content, also in a pipe") {
  shell("graft rewrite changed.pb --dry-run --audit audit.pb && cp first.pb model.json");
  const Finished run = shell("cat old.json | graft diff - audit.pb --json");
  CHECK(run.exit_code == 1);
  CHECK(Json::parse(run.out)["differences"][0]["name"] == "LeakyRelu");
  CHECK(shell("cat first.pb | graft diff - model.json").exit_code == 0);
  const Finished mixed = shell("graft diff first.pb old.json");
  CHECK(mixed.exit_code == 2);
  CHECK(mixed.err == Has{"give two models, or two audits"});
  CHECK(shell("graft diff old.json absent.json").err == Has{"there is no file absent.json"});
}

TEST_CASE_FIXTURE(ShellScratch, "an audit of release 0.1 is a baseline") {
  const std::string release = source_path("tests/released/0.1");
  const std::string model = source_path("examples/ranking/model");
  const auto run = [&](const std::string& flags) {
    return shell(
        fmt::format("graft rewrite '{0}' --rules '{1}/serving.yaml' --locked --dry-run --verify off "
                    "--outputs pred_like,pred_play --baseline '{1}/audit.json' {2}",
                    model, release, flags));
  };
  const Finished same = run("");
  CHECK(same.exit_code == 0);
  CHECK(same.out == Has{"not compared, since the baseline lacks them: signatures, cost"});
  CHECK(run("--disable fuse-matmul-relu").err == Has{"_FusedMatMul  2 -> 0"});
}

}  // namespace
}  // namespace graft::testing
