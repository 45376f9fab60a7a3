#include <filesystem>

#include "engine/base/json.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

const std::string ranking_model = source_path("examples/ranking/model");

std::string write_pack(const Scratch& scratch, const std::string& rules) {
  return scratch.write("pack.yaml", "pack: mine\nversion: 1.0.0\nimports: [default]\nrules:\n" + rules);
}

TEST_CASE("rewrite verifies, gives the same bytes twice, and leaves nothing to do") {
  const Scratch scratch;
  const Finished first =
      run_graft({"rewrite", ranking_model, "-o", scratch / "a.pbtxt", "--verify", "require"});
  CHECK(first.exit_code == 0);
  CHECK(first.out == Has{"Verdict: equivalent"});
  CHECK(run_graft({"rewrite", ranking_model, "-o", "-", "--verify", "off"}).out == scratch.read("a.pbtxt"));
  const Finished again =
      run_graft({"rewrite", scratch / "a.pbtxt", "-o", scratch / "b.pbtxt", "--verify", "off"});
  CHECK(again.out == Has{"No rule fired."});
  CHECK(scratch.read("b.pbtxt") == scratch.read("a.pbtxt"));
}

TEST_CASE("a wrong rule exits 1, keeps the previous output, and is named in the audit") {
  const Scratch scratch;
  const std::string pack = write_pack(scratch, "  - {id: no-relu, match: y = Relu(x), replace: y = x}\n");
  const std::string out = scratch.write("out.pb", "previous");
  const Finished done = run_graft(
      {"rewrite", ranking_model, "-o", out, "--rules", pack, "--audit", scratch / "audit.json", "-q"});
  CHECK(done.exit_code == 1);
  CHECK(done.out.empty());
  CHECK(done.err == Has{"the first rule at fault is mine/no-relu"});
  CHECK(scratch.read("out.pb") == "previous");
  CHECK(Json::parse(scratch.read("audit.json"))["verification"]["culprit"]["rule"] == "mine/no-relu");
}

TEST_CASE("rules that undo each other exit 1, both named") {
  const Scratch scratch;
  const std::string pack = write_pack(scratch,
                                      "  - {id: there, match: y = Relu(x), replace: y = Elu(x)}\n"
                                      "  - {id: back, match: y = Elu(x), replace: y = Relu(x)}\n");
  const Finished done = run_graft({"rewrite", ranking_model, "-o", scratch / "out.pb", "--rules", pack});
  CHECK(done.exit_code == 1);
  CHECK(done.err == Has{"mine/there"});
  CHECK(done.err == Has{"mine/back"});
  CHECK_FALSE(std::filesystem::exists(scratch / "out.pb"));
}

TEST_CASE("a required check that cannot be made exits 3") {
  const Scratch scratch;
  const std::string model = source_path("examples/ranking/model");
  const Finished done =
      run_graft({"rewrite", model, "-o", scratch / "out.pb", "--verify", "require", "--budget", "1e-6"});
  CHECK(done.exit_code == 3);
  CHECK(done.err == Has{"could not be fully checked"});
  CHECK_FALSE(std::filesystem::exists(scratch / "out.pb"));
  CHECK(run_graft({"rewrite", model, "-o", scratch / "out.pb", "--budget", "1e-6"}).exit_code == 0);
  CHECK(run_graft({"rewrite", model, "--dry-run", "--budget", "0"}).exit_code == 2);
}

TEST_CASE("a dry run writes the audit but no model, and the summary can be JSON") {
  const Scratch scratch;
  const Finished done =
      run_graft({"rewrite", ranking_model, "-o", scratch / "out.pb", "--dry-run", "--json", "--profile",
                 "--disable", "constfold", "--audit", scratch / "audit.json", "--verify", "off"});
  CHECK(Json::parse(done.out)["options"]["disable"][0] == "constfold");
  CHECK(done.err == Has{"cleanup/bypass-identity"});
  CHECK(scratch.read("audit.json").find("constfold/") == std::string::npos);
  CHECK_FALSE(std::filesystem::exists(scratch / "out.pb"));
}

TEST_CASE("bad destinations are refused before anything is written") {
  const Scratch scratch;
  const auto refusal = [&](std::vector<std::string> flags) {
    flags.insert(flags.begin(), {"rewrite", ranking_model});
    const Finished done = run_graft(flags);
    CHECK(done.exit_code == 2);
    CHECK_FALSE(std::filesystem::exists(scratch / "out.pb"));
    return done.err;
  };
  CHECK(refusal({}) == Has{"give -o PATH, or --dry-run"});
  CHECK(refusal({"-o", scratch / "out.pb", "--audit", scratch / "out.pb"}) == Has{"would overwrite a model"});
  CHECK(refusal({"-o", scratch / "out.pb", "--audit", scratch.path()}) == Has{"directory"});
  CHECK(refusal({"-o", scratch / "out.pb", "--rename", "a"}) == Has{"expected --rename OLD=NEW, not 'a'"});
}

TEST_CASE("find lists matches, and exits 1 when there are none") {
  const Finished found = run_graft({"find", ranking_model, "Sigmoid(x)", "--json"});
  CHECK(found.exit_code == 0);
  CHECK(Json::parse(found.out)["count"] > 0);
  const Finished none = run_graft({"find", ranking_model, "Sigmoid(x)", "--where", "x.rank == 7"});
  CHECK(none.exit_code == 1);
  CHECK(none.out == "0 matches\n");
}

}  // namespace
}  // namespace graft::testing
