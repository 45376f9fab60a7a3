#include "tests/support/testing.h"

namespace graft::testing {

TEST_CASE("why reads an audit of format version 1") {
  const std::string audit = source_path("tests/data/audits/version-1.json");
  const Finished run = run_graft({"why", audit, "first"});
  CHECK(run.exit_code == 0);
  CHECK(run.out == Has{"first was removed, and x stands in its place."});
  CHECK(run.out == Has{"cleanup/bypass-identity (cleanup.yaml:"});
  CHECK(run_graft({"why", audit, "x", "--json"}).out == Has{"\"fate\": \"untouched\""});
  CHECK(run_graft({"why", audit, "frist"}).exit_code == 2);
}

TEST_CASE("why refuses an audit of a newer format") {
  const Finished run = run_graft({"why", "-", "x"}, R"({"format_version": 2, "firings": []})");
  CHECK(run.exit_code == 2);
  CHECK(run.err == Has{"format_version 2"});
}

TEST_CASE("why follows a function's node through a real rewrite") {
  const Scratch scratch;
  run_graft({"rewrite", source_path("examples/ranking/model"), "--dry-run", "--verify=off", "--audit",
             scratch / "a.json"});
  CHECK(run_graft({"why", scratch / "a.json", "head_like/BiasAdd"}).out ==
        Has{"and logit_like stands in its place."});
}

TEST_CASE("diff exits 0 on a model in another format, and 1 on a rewritten one") {
  const Scratch scratch;
  const std::string model = source_path("examples/ranking/model");
  run_graft({"rewrite", model, "-o", scratch / "graph.pb", "--verify=off"});
  run_graft({"convert", scratch / "graph.pb", "-o", scratch / "graph.pbtxt"});
  CHECK(run_graft({"diff", scratch / "graph.pb", scratch / "graph.pbtxt"}).exit_code == 0);
  CHECK(run_graft({"diff", model, model, "--json"}).out == Has{"\"same\": true"});
  const Finished run = run_graft({"diff", model, scratch / "graph.pb"});
  CHECK(run.exit_code == 1);
  CHECK(run.out == Has{"+ pred_like = Sigmoid(logit_like"});
  CHECK(run.out == Has{"@@ function __inference_"});
}

}  // namespace graft::testing
