#include "tests/support/testing.h"

namespace graft::testing {
namespace {

std::string two_tag_sets() { return source_path("tests/data/models/two_meta_graphs/model"); }

}  // namespace

TEST_CASE("inspect describes a SavedModel, a node in its function and a variable") {
  const std::string model = source_path("examples/ranking/model");
  const Finished run = run_graft({"inspect", model});
  CHECK(run.exit_code == 0);
  CHECK(run.out == Has{"20, with 3,257 parameters"});
  CHECK(run.out == Has{"user_id         int64[?]"});
  CHECK(run_graft({"inspect", model, "--json"}).out == Has{"\"kind\": \"SavedModel\""});
  CHECK(run_graft({"inspect", model, "--node", "head_like/MatMul"}).out == Has{"read by  head_like/BiasAdd"});
  CHECK(run_graft({"inspect", model, "--node", "head_like/kernel:0"}).out == Has{"value    [["});
}

TEST_CASE("inspect knows a node by the names that run and find use") {
  const auto shown = [](const std::string& name) {
    return run_graft({"inspect", source_path("examples/ranking/model"), "--node", name}).out;
  };
  CHECK(shown("logit_play") == Has{"Output StatefulPartitionedCall:1, float32[?, 1]"});
  CHECK(shown("user_id") == Has{"Output serving_default_user_id:0, int64[?]"});
  CHECK(shown("StatefulPartitionedCall/StatefulPartitionedCall/StatefulPartitionedCall_1/Relu") ==
        Has{"expert_0/BiasAdd"});
}

TEST_CASE("inspect lists every tag set, and assets") {
  CHECK(run_graft({"inspect", two_tag_sets()}).out == Has{"serve (shown)"});
  CHECK(run_graft({"inspect", source_path("tests/data/models/vocabulary/model")}).out == Has{"\nAssets "});
}

TEST_CASE("show answers as saved_model_cli does") {
  CHECK(run_graft({"show", "--dir", two_tag_sets()}).out == Has{"the following tag-sets:\n'"});
  CHECK(run_graft({"show", "--dir", source_path("examples/ranking/model"), "--tag_set", "serve",
                   "--signature_def", "serving_default"})
            .out == Has{"  inputs['context'] tensor_info:\n      dtype: DT_FLOAT\n      shape: (-1, 4)\n"
                        "      name: serving_default_context:0\n"});
}

TEST_CASE("show refuses what is not there, and lists what is") {
  const Finished tags = run_graft({"show", "--dir", two_tag_sets(), "--tag_set", "nope"});
  CHECK(tags.exit_code == 2);
  CHECK(tags.err == Has{"'serve'"});
  const Finished key =
      run_graft({"show", "--dir", two_tag_sets(), "--tag_set", "serve", "--signature_def", "nope"});
  CHECK(key.exit_code == 2);
  CHECK(key.err == Has{"no signature is named 'nope'"});
  const Finished graph = run_graft({"show", "--dir", source_path("tests/data/bad-input/crlf.pbtxt")});
  CHECK(graph.exit_code == 2);
  CHECK(graph.err == Has{"not a SavedModel"});
}

}  // namespace graft::testing
