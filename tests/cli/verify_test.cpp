#include "engine/base/json.h"
#include "engine/io/save.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft {
namespace {

using testing::Has;

/// Saves a graph that may read `x`, a float32[?, 3].
std::string saved_graph_of_x(const testing::Scratch& scratch, const std::string& name,
                             const std::string& graph) {
  save_model(testing::model_of("x = Placeholder(dtype=float32, shape=[?, 3])\n" + graph), scratch / name,
             Format::binary_graph);
  return scratch / name;
}

TEST_CASE("verify holds a SavedModel against the graph that was made from it") {
  const testing::Scratch scratch;
  for (const char* name : {"examples/ranking/model", "tests/data/models/vocabulary/model",
                           "tests/data/models/control_flow/model", "tests/data/models/mutable_table/model"}) {
    CAPTURE(name);
    const std::string model = testing::source_path(name);
    REQUIRE(
        testing::run_graft({"rewrite", model, "-o", scratch / "out.pb", "--verify", "require"}).exit_code ==
        0);
    const testing::Finished forwards = testing::run_graft({"verify", model, scratch / "out.pb"});
    CHECK(forwards.out == Has{"equivalent: "});
    CHECK(forwards.exit_code == 0);
    CHECK(testing::run_graft({"verify", scratch / "out.pb", model}).exit_code == 0);
  }
}

TEST_CASE("verify exits 1 on a difference, and says where the models part") {
  const testing::Scratch scratch;
  const testing::Finished done =
      testing::run_graft({"verify", saved_graph_of_x(scratch, "a.pb", "h = Abs(x); y = Sin(h)"),
                          saved_graph_of_x(scratch, "b.pb", "h = Relu(x); y = Sin(h)"), "--json"});
  CHECK(done.exit_code == 1);
  const Json verdict = Json::parse(done.out);
  CHECK(verdict["status"] == "different");
  CHECK(verdict["difference"]["output"] == "y");
  CHECK(verdict["first_divergence"]["output"] == "h");
}

TEST_CASE("verify exits 3 when it cannot tell, and 2 on bad usage") {
  const testing::Scratch scratch;
  const std::string model = saved_graph_of_x(scratch, "a.pb", "h = Neg(x); y = Mystery(h)");
  const std::string other = saved_graph_of_x(scratch, "b.pb", "h = Neg(x); y = Riddle(h)");
  CHECK(testing::run_graft({"verify", model, other}).exit_code == 3);
  CHECK(testing::run_graft({"verify", model, other, "--verify", "auto"}).exit_code == 0);
  CHECK(testing::run_graft({"verify", model, other, "--outputs", "h"}).exit_code == 0);
  const testing::Finished unknown = testing::run_graft({"verify", model, model, "--outputs", "z"});
  CHECK(unknown.exit_code == 2);
  CHECK(unknown.err == Has{"no node is named 'z'"});
}

}  // namespace
}  // namespace graft
