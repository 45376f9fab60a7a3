#include <filesystem>

#include "tests/support/testing.h"

namespace graft::testing {
namespace {

constexpr std::string_view two_signatures = R"(
saved_model_schema_version: 1
meta_graphs {
  meta_info_def { tags: 'serve' }
  graph_def {
    node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } }
           attr { key: 'shape' value { shape { dim { size: -1 } } } } }
    node { name: 'y' op: 'Neg' input: 'x' attr { key: 'T' value { type: DT_FLOAT } } }
    node { name: 'z' op: 'Exp' input: 'x' attr { key: 'T' value { type: DT_FLOAT } } }
    versions { producer: 2129 }
  }
  signature_def { key: 'serving_default' value {
    inputs { key: 'x' value { name: 'x:0' dtype: DT_FLOAT tensor_shape { dim { size: -1 } } } }
    outputs { key: 'y' value { name: 'y:0' dtype: DT_FLOAT tensor_shape { dim { size: -1 } } } } } }
  signature_def { key: 'second' value {
    inputs { key: 'x' value { name: 'x:0' dtype: DT_FLOAT tensor_shape { dim { size: -1 } } } }
    outputs { key: 'z' value { name: 'z:0' dtype: DT_FLOAT tensor_shape { dim { size: -1 } } } } } }
})";

struct Exports : Scratch {
  Exports() { write("model/saved_model.pbtxt", two_signatures); }

  std::string copy_of(const std::string& fixture) const {
    std::filesystem::copy(source_path("tests/data/models/" + fixture + "/model"), *this / fixture,
                          std::filesystem::copy_options::recursive);
    return *this / fixture;
  }
  bool has(const std::string& name) const { return std::filesystem::exists(*this / name); }

  /// All that a successful command prints.
  static std::string said(const std::vector<std::string>& arguments) {
    const Finished done = run_graft(arguments);
    CHECK_MESSAGE(done.exit_code == 0, done.err);
    return done.out + done.err;
  }

  std::string model = *this / "model";
  std::string out = *this / "out";
};

TEST_CASE_FIXTURE(Exports, "assets that the graph does not list are carried, also in place") {
  write("model/assets/labels.txt", "cat");
  write("model/assets/fr/labels.txt", "chat");
  for (const std::string command : {"rewrite", "convert"}) {
    for (const std::string& name : {command, std::string("model")}) {
      said({command, model, "-o", *this / name});
      CHECK(read(name + "/assets/labels.txt") == "cat");
      CHECK(read(name + "/assets/fr/labels.txt") == "chat");
    }
  }
}

TEST_CASE_FIXTURE(Exports, "an unlisted link out of the model is not followed, but stays in place") {
  std::filesystem::create_directory(*this / "model/assets");
  std::filesystem::create_symlink(write("private", "text"), *this / "model/assets/link");
  CHECK(said({"rewrite", model, "-o", out}) == Has{"leaves behind assets/link"});
  CHECK(!has("out/assets/link"));
  said({"rewrite", model, "-o", model});
  CHECK(std::filesystem::is_symlink(*this / "model/assets/link"));
}

TEST_CASE_FIXTURE(Exports, "replacing a SavedModel deletes only the old model's own files") {
  const std::string old = copy_of("vocabulary");
  const std::vector<std::string> foreign = {"variables/README", "variables/old/variables.index",
                                            "variables/best.index", "assets/deep/er/labels.txt"};
  for (const std::string& name : foreign) write("vocabulary/" + name, name);
  for (const std::string name : {"fingerprint.pb", "keras_metadata.pb"}) write("vocabulary/" + name, "stale");
  std::filesystem::create_directory(old + "/empty");
  said({"rewrite", model, "-o", old});
  for (const std::string& name : foreign) CHECK(read("vocabulary/" + name) == name);
  CHECK(has("vocabulary/empty"));
  for (const std::string name : {"fingerprint.pb", "keras_metadata.pb", "assets/words.txt",
                                 "variables/variables.index", "variables/variables.data-00000-of-00001"}) {
    CHECK(!has("vocabulary/" + name));
  }
}

TEST_CASE_FIXTURE(Exports, "a GraphDef says which assets and warm-up requests it leaves behind") {
  write("model/assets/labels.txt", "cat");
  write("model/assets.extra/tf_serving_warmup_requests", "requests");
  for (const char* command : {"rewrite", "convert"}) {
    CHECK(said({command, model, "-o", out + ".pb"}) ==
          Has{"leaves behind assets/labels.txt, assets.extra/tf_serving_warmup_requests"});
  }
}

TEST_CASE_FIXTURE(Exports, "warm-up requests that may no longer fit get a note") {
  write("model/assets.extra/tf_serving_warmup_requests", "requests");
  CHECK(said({"rewrite", model, "-o", out}).find("warm-up") == std::string::npos);
  const std::string dropped = said({"rewrite", model, "-o", out, "--signature", "serving_default"});
  CHECK(dropped == Has{"the signature 'second' is gone"});
  CHECK(dropped == Has{"TensorFlow Serving will not load the model"});
  CHECK(said({"rewrite", model, "-o", out, "--signature", "serving_default", "--inputs", "x=float32[4]"}) ==
        Has{"'serving_default' has other keys, types or shapes"});
  CHECK(said({"rewrite", copy_of("counter"), "-o", out}) ==
        Has{"made for the model that the result replaces"});
}

TEST_CASE_FIXTURE(Exports, "rewriting in place says what of the original is lost") {
  CHECK(said({"rewrite", model, "-o", model}).find("loses") == std::string::npos);
  CHECK(said({"rewrite", model, "-o", model, "--signature", "second"}) ==
        Has{"loses the signature 'serving_default'"});
  const std::string two = copy_of("two_meta_graphs");
  CHECK(said({"rewrite", two, "-o", two}) == Has{"1 other meta graph"});

  const std::string keras = *this / "keras";
  std::filesystem::copy(source_path("examples/ranking/model"), keras,
                        std::filesystem::copy_options::recursive);
  write("keras/keras_metadata.pb", "layers");
  CHECK(said({"rewrite", keras, "-o", out, "--verify", "off"}).find("loses") == std::string::npos);
  const std::string notes = said({"rewrite", keras, "-o", keras, "--verify", "off"});
  for (const char* part : {"the object graph", "keras_metadata.pb", "whatever the checkpoint holds"})
    CHECK(notes == Has{part});
}

TEST_CASE_FIXTURE(Exports, "convert warns of tables and variables that will be empty") {
  said({"convert", copy_of("vocabulary"), "-o", *this / "tables.pb"});
  CHECK(said({"convert", *this / "tables.pb", "-o", out}) == Has{"nothing will initialize 1 table"});
  said({"convert", copy_of("counter"), "-o", *this / "variables.pb"});
  CHECK(said({"convert", *this / "variables.pb", "-o", out}) == Has{"the result has no value for"});
  CHECK(said({"convert", source_path("tests/data/models/checkpoint"), "-o", out}).find("no value") ==
        std::string::npos);
  CHECK(said({"convert", *this / "vocabulary", "-o", out}).find("initialize") == std::string::npos);
}

TEST_CASE_FIXTURE(Exports, "a flag without effect gets a warning") {
  CHECK(said({"rewrite", model, "--dry-run", "--verify", "off", "--seed", "3", "--rtol", "0"}) ==
        Has{"--seed, --rtol have no effect with --verify off"});
  CHECK(said({"rewrite", model, "--dry-run", "--lock-file", "x.lock"}) == Has{"no effect without --locked"});
  CHECK(said({"convert", model, "-o", out + ".dot", "--depth", "2"}) == Has{"no effect without --around"});
  CHECK(said({"convert", model, "-o", out, "--keep-calls"}) == Has{"--keep-calls has no effect"});
  CHECK(said({"find", model, "Neg(x)", "--as-loaded", "--outputs", "y"}) == Has{"--outputs has no effect"});
  CHECK(said({"show", "--dir", model, "--signature_def", "second"}) == Has{"no effect without --tag_set"});
  CHECK(said({"convert", model, "-o", out + ".dot", "--around", "y", "--depth", "1", "--keep-calls"}) == "");
}

}  // namespace
}  // namespace graft::testing
