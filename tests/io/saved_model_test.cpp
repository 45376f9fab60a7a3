#include "engine/io/load.h"
#include "engine/io/save.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

Model fixture_model(const std::string& name, const LoadOptions& options = {}) {
  return load_model(source_path("tests/data/models/" + name), options);
}

TEST_CASE("variables find their keys through the restore op") {
  const Model model = fixture_model("counter/model");
  CHECK(model.variables.at("count").key == "count/.ATTRIBUTES/VARIABLE_VALUE");
  CHECK(model.variables.at("count").read().item<float>() == 10);
  CHECK(model.variables.at("scale").read().item<float>() == 2);
}

TEST_CASE("each part of a partitioned variable gets its slice") {
  const Model model = fixture_model("partitioned");
  const Tensor part = model.variables.at("table/part_1").read();
  CHECK(part.dims() == Dims{33, 3});
  CHECK(part.values<float>()[0] == 102);
  CHECK(model.variables.at("table/part_0").key != model.variables.at("table/part_1").key);
}

TEST_CASE("a variable that lies in several shards is whole again") {
  const Model model = fixture_model("sharded/model");
  CHECK(model.variables.at("table").read().values<float>()[599] == 599);
  CHECK(identical(model.variables.at("labels").read(), Tensor::of<std::string>({2}, {"even", "odd"})));
}

TEST_CASE("a mutable table has its keys and values") {
  const Model model = fixture_model("mutable_table/model");
  REQUIRE(model.tables.size() == 1);
  const SavedTable& table = model.tables.begin()->second;
  const size_t tea = table.keys.read().values<std::string>()[0] == "tea" ? 0 : 1;
  CHECK(table.values.read().values<int64_t>()[tea] == 3);
}

TEST_CASE("the init op is an initializer and no signature") {
  const Model model = fixture_model("vocabulary/model");
  CHECK(model.boundary.initializers == std::vector<std::string>{"NoOp"});
  CHECK(model.signatures.size() == 1);
  REQUIRE(model.assets.size() == 1);
  CHECK(model.assets[0].path == source_path("tests/data/models/vocabulary/model/assets/words.txt"));
}

TEST_CASE("tags choose a meta graph as a set") {
  CHECK(!fixture_model("two_meta_graphs/model").graph.find("add"));
  CHECK(fixture_model("two_meta_graphs/model", {.tags = {{"gpu", "eval"}}}).graph.find("add"));
}

TEST_CASE("a meta graph takes the directory's checkpoint, but never that of another step") {
  const Scratch scratch;
  std::filesystem::copy(source_path("tests/data/models/checkpoint"), scratch.path());
  const auto read_bias = [&](std::string_view name) {
    return error_of(
        [&] { load_model(scratch.write(name, scratch.read("model.meta"))).variables.at("bias").read(); });
  };
  CHECK(read_bias("graph.meta") == "no error");
  CHECK(read_bias("model-7.meta") == Has{"model-7.index is missing"});
}

TEST_CASE("a bare graph takes its values from --checkpoint") {
  const Scratch scratch;
  const LoadOptions options{.checkpoint = source_path("tests/data/models/checkpoint")};
  const Model whole = fixture_model("checkpoint/model.meta");
  save_model(whole, scratch / "graph.pb", Format::binary_graph);
  CHECK(identical(load_model(scratch / "graph.pb", options).variables.at("bias").read(),
                  whole.variables.at("bias").read()));

  const std::string without_saver = scratch.write("bare", R"(node { name: "kernel" op: "VariableV2"
      attr { key: "dtype" value { type: DT_FLOAT } } attr { key: "shape" value { shape { dim { size: 5 } } } } })");
  CHECK(error_of([&] { load_model(without_saver, options).variables.at("kernel").read(); }) ==
        Has{"variable 'kernel': it is float32[5], but the checkpoint's 'kernel' is float32[3, 2]"});
}

TEST_CASE("a written SavedModel holds the same state, and always the same bytes") {
  for (const char* name :
       {"counter/model", "partitioned", "sharded/model", "mutable_table/model", "vocabulary/model"}) {
    CAPTURE(name);
    const Scratch scratch;
    const Model model = fixture_model(name);
    save_model(model, scratch / "out", Format::saved_model);
    const Model again = load_model(scratch / "out");
    CHECK(again.variables.size() == model.variables.size());
    for (const auto& [node, value] : model.variables)
      CHECK(identical(again.variables.at(node).read(), value.read()));
    for (const auto& [node, table] : model.tables)
      CHECK(identical(again.tables.at(node).keys.read(), table.keys.read()));
    CHECK(again.boundary.initializers == model.boundary.initializers);
    CHECK(source_digest(again) == saved_digest(model, Format::saved_model));
    CHECK(source_digest(again) == saved_digest(again, Format::saved_model));
  }
}

TEST_CASE("several initializers become one main op") {
  Model model;
  model.graph.add(make_node("a", "NoOp"));
  model.graph.add(make_node("b", "NoOp"));
  model.boundary.initializers = {"a", "b"};
  const Scratch scratch;
  save_model(model, scratch / "out", Format::saved_model);
  const Model again = load_model(scratch / "out");
  REQUIRE(again.boundary.initializers.size() == 1);
  CHECK(again.graph.control_inputs(again.graph.node_named(again.boundary.initializers[0])).size() == 2);
}

TEST_CASE("initializers whose order matters are not grouped") {
  Model model = fixture_model("checkpoint");
  const Scratch scratch;
  model.boundary.initializers = {"kernel/Assign", "bias/Assign"};
  CHECK(error_of([&] { save_model(model, scratch / "out", Format::saved_model); }) == "no error");
  model.boundary.initializers = {"kernel/Assign", "Momentum"};
  CHECK(error_of([&] { save_model(model, scratch / "out", Format::saved_model); }) ==
        Has{"cannot keep their order"});
}

TEST_CASE("a SavedModel is replaced in place, and other files in it stay") {
  const Scratch scratch;
  const std::string directory = scratch / "model";
  save_model(fixture_model("counter/model"), directory, Format::saved_model);
  scratch.write("model/notes/why.txt", "kept");
  scratch.write("model/assets.extra/warmup", "requests");
  scratch.write("model/fingerprint.pb", "stale");
  save_model(load_model(directory), directory + "/", Format::saved_model);
  CHECK(load_model(directory).variables.at("count").read().item<float>() == 10);
  CHECK(scratch.read("model/notes/why.txt") == "kept");
  CHECK(!std::filesystem::exists(scratch / "model/fingerprint.pb"));
  CHECK(std::distance(std::filesystem::directory_iterator(scratch.path()), {}) == 1);

  save_model(load_model(directory), scratch / "copy", Format::saved_model);
  CHECK(scratch.read("copy/assets.extra/warmup") == "requests");
}

}  // namespace
}  // namespace graft::testing
