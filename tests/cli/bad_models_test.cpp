#include <fmt/format.h>

#include "engine/io/checkpoint/checkpoint_files.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

/// The message, once graft has exited with 2 and left nothing behind. Writing a SavedModel reads everything.
std::string refusal_of_model(const std::string& model, const std::vector<std::string>& flags = {}) {
  const Scratch scratch;
  std::vector<std::string> arguments{"convert", model, "-o", scratch / "out"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  const Finished run = run_graft(arguments);
  CHECK(run.exit_code == 2);
  CHECK(std::filesystem::is_empty(scratch.path()));
  return run.err;
}

std::string refusal_of_bytes(std::string_view content) {
  const Scratch scratch;
  std::string message = refusal_of_model(scratch.write("model.pb", content));
  CHECK(message == Has{"model.pb: "});
  return message;
}

/// A copy of a fixture, to be damaged.
struct ModelCopy : Scratch {
  explicit ModelCopy(const std::string& name) {
    std::filesystem::copy(source_path("tests/data/models/" + name), path(),
                          std::filesystem::copy_options::recursive);
  }
  void replace(std::string_view file, std::string_view from, std::string_view to) const {
    std::string bytes = read(file);
    REQUIRE(bytes.find(from) != std::string::npos);
    for (size_t at = 0; (at = bytes.find(from, at)) != std::string::npos; at += to.size())
      bytes.replace(at, from.size(), to);
    write(file, bytes);
  }
  std::string refusal() const { return refusal_of_model(path()); }
};

std::string function_calling(std::string_view name, std::string_view callee) {
  return fmt::format("function {{ signature {{ name: '{}' }} node_def {{ name: 'n' op: '{}' }} }}\n", name,
                     callee);
}

TEST_CASE("a broken graph is refused with the file, the place and the cause") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"empty.pbtxt", "the file is empty"},
      {"truncated.pb", "truncated or damaged: the field at byte 10068"},
      {"dangling-input.pbtxt", "node 'y': input 'nope': no node is named 'nope'"},
      {"duplicate-name.pbtxt", "two nodes are named 'a'"},
      {"port-out-of-range.pbtxt", "node 'y': input 'x:3' is out of range: that Placeholder has 1 output"},
      {"cycle.pbtxt", "the graph has a cycle through a, b"}};
  for (const auto& [file, cause] : cases) {
    CHECK(refusal_of_model(source_path("tests/data/bad-input/" + file)) ==
          Has{fmt::format("{}: {}", file, cause)});
  }
}

TEST_CASE("protobuf logs nothing of its own about text that is not UTF-8") {
  const std::string message = refusal_of_bytes(
      R"(node { name: 'a' op: 'NoOp' experimental_debug_info { original_node_names: '\377' } })");
  CHECK(message.starts_with("error: "));
  CHECK(message.ends_with("that is no NodeDef\n"));
}

TEST_CASE("a node that TensorFlow would not import is refused") {
  const std::string x =
      "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }\n";
  const auto relu = [&](std::string_view rest) {
    return refusal_of_bytes(fmt::format("{}node {{ name: 'y' op: 'Relu' {} }}", x, rest));
  };
  CHECK(relu("input: 'x'") == Has{"node 'y' (Relu) lacks the attribute 'T'"});
  CHECK(relu("input: 'x' attr { key: 'T' value { i: 1 } }") == Has{"attribute 'T' must be of kind type"});
  CHECK(relu("attr { key: 'T' value { type: DT_FLOAT } }") == Has{"has 0 inputs, but takes 1"});
  CHECK(relu("input: 'x' attr { key: 'T' value { type: DT_INT32 } }") ==
        Has{"'x' is float32, but must be int32"});
  CHECK(relu("input: '^gone'") == Has{"input '^gone': no node is named 'gone'"});
  CHECK(refusal_of_bytes("node { name: 'a b' op: 'NoOp' }") == Has{"node 'a b': TensorFlow does not allow"});
  CHECK(refusal_of_bytes("node { name: 'a' }") == Has{"node 'a': it has no op"});
  CHECK(refusal_of_bytes("# nothing\n") == Has{"no nodes"});
}

TEST_CASE("tensor bytes must fit the shape") {
  for (const size_t size : {3, 5000}) {
    CHECK(refusal_of_bytes(fmt::format("node {{ name: 'c' op: 'Const' attr {{ key: 'dtype' value {{ type: "
                                       "DT_FLOAT }} }} attr {{ key: 'value' "
                                       "value {{ tensor {{ dtype: DT_FLOAT tensor_shape {{ dim {{ size: 2 }} "
                                       "}} tensor_content: '{}' }} }} }} }}",
                                       std::string(size, 'a'))) ==
          Has{"bytes do not fit a float32[2] tensor"});
  }
}

TEST_CASE("broken text is refused with its line") {
  CHECK(refusal_of_bytes("node { name: 'a' op: 'NoOp' }\nnode { nmae: 'b' }") == Has{"line 2, column"});
  CHECK(refusal_of_bytes("node { name: 'a' op: 'NoOp' }\nnode { name: 'b'") == Has{"truncated"});
  std::string deep = "node { name: 'a' op: 'NoOp'\n";
  for (int i = 0; i < 10'000; ++i) deep += "attr { value { func { ";
  CHECK(refusal_of_bytes(deep) == Has{"line 2: nested deeper than the limit of 100"});
}

TEST_CASE("calls must end, and fit their function") {
  const std::string start = "node { name: 'y' op: 'f0' } library {";
  CHECK(refusal_of_bytes(start + function_calling("f0", "f1") + function_calling("f1", "f0") + "}") ==
        Has{"function 'f0' is recursive: f0 -> f1 -> f0"});
  std::string chain = start;
  for (int i = 0; i < 300; ++i) chain += function_calling(fmt::format("f{}", i), fmt::format("f{}", i + 1));
  CHECK(refusal_of_bytes(chain + "}") == Has{"deeper than the limit of 200"});

  const std::string call =
      "node { name: 'y' op: 'PartitionedCall' attr { key: 'f' value { func { name: 'g' } } } "
      "attr { key: 'Tin' value { list {} } } attr { key: 'Tout' value { list { type: DT_FLOAT } } } }";
  CHECK(refusal_of_bytes(call) == Has{"calls the function 'g', which is not in the library"});
  CHECK(refusal_of_bytes(call + "library {" + function_calling("g", "NoOp") + "}") ==
        Has{"calls 'g' with 0 arguments for 1 result, but it has 0 and 0"});
}

TEST_CASE("a file of another format is named") {
  using std::string;
  CHECK(refusal_of_bytes("\x08\x07\x12\x07pytorch\x3A\x02\x12\x01") == Has{"ONNX"});
  CHECK(refusal_of_bytes(string("\x1C\0\0\0TFL3\0\0", 10)) == Has{"TFLite"});
  CHECK(refusal_of_bytes("\x89HDF\r\n\x1A\n") == Has{"HDF5"});
  CHECK(refusal_of_bytes("PK\3\4 metadata.json config.json") == Has{".keras archive"});
  CHECK(refusal_of_bytes("version https://git-lfs.github.com/spec/v1\n") == Has{"Git LFS pointer"});
  CHECK(refusal_of_bytes("\x83\xAF\x70\xD1\x0D\x88\x4A\x3F") == Has{"chunked SavedModel"});
  const Scratch chunked;
  chunked.write("saved_model.cpb", "");
  CHECK(refusal_of_model(chunked.path()) == Has{"chunked SavedModel"});
}

TEST_CASE("a path that holds no model is refused") {
  const Scratch scratch;
  CHECK(refusal_of_model(scratch / "absent.pb") == Has{"absent.pb: No such file"});
  CHECK(refusal_of_model(scratch.path()) == Has{"no SavedModel"});
}

TEST_CASE("unknown tags are refused with those there are") {
  CHECK(refusal_of_model(source_path("tests/data/models/two_meta_graphs/model"), {"--tags", "gpu"}) ==
        Has{"no meta graph has the tags 'gpu'; there are 'serve', 'eval,gpu'"});
}

TEST_CASE("an unknown signature is refused with those there are") {
  const Scratch scratch;
  const Finished run = run_graft(
      {"rewrite", source_path("examples/ranking/model"), "--signature", "predict", "-o", scratch / "out.pb"});
  CHECK(run.exit_code == 2);
  CHECK(run.err == Has{"no signature 'predict'"});
  CHECK(run.err == Has{"serving_default"});
}

TEST_CASE("a damaged checkpoint is refused") {
  const ModelCopy model("partitioned");
  const std::string shard = "model.data-00001-of-00002";
  SUBCASE("a changed value") {
    model.write(shard, model.read(shard).replace(0, 2, "??"));
    CHECK(model.refusal() == Has{"variable 'kernel/part_0'"});
    CHECK(model.refusal() == Has{"bad checksum: " + shard});
  }
  SUBCASE("a changed index") {
    model.replace("model.index", "table", "fable");
    CHECK(model.refusal() == Has{"model.index: bad checksum"});
  }
  SUBCASE("a short shard") {
    model.write(shard, "short");
    CHECK(model.refusal() == Has{shard + " is truncated"});
  }
  SUBCASE("a missing shard") {
    std::filesystem::remove(model / shard);
    CHECK(model.refusal() == Has{shard + " is missing"});
  }
  SUBCASE("a shard that was never downloaded") {
    model.write(shard, "version https://git-lfs.github.com/spec/v1\n");
    CHECK(model.refusal() == Has{shard + ": this is a Git LFS pointer"});
  }
  SUBCASE("no index") {
    std::filesystem::remove(model / "model.index");
    CHECK(model.refusal() == Has{"model.index is missing"});
  }
  SUBCASE("a damaged one in the V1 format") {
    std::filesystem::remove(model / "model.index");
    const std::string old = model.write("model", std::string(40, '\0').append(table_magic));
    CHECK(model.refusal() == Has{old + ": bad checksum: the file is damaged"});
    CHECK(refusal_of_model(old) == Has{old + ": bad checksum: the file is damaged"});
  }
  SUBCASE("another model's") {
    CHECK(refusal_of_model(model.path(), {"--checkpoint", source_path("tests/data/models/counter/model")}) ==
          Has{"'table' is missing from the checkpoint"});
  }
}

TEST_CASE("an asset cannot lie outside the model") {
  const ModelCopy model("vocabulary/model");
  SUBCASE("by a relative name") {
    model.replace("saved_model.pb", "words.txt", "../../txt");
    CHECK(model.refusal() == Has{"the asset name '../../txt' leads outside"});
  }
  SUBCASE("by an absolute name") {
    model.replace("saved_model.pb", "words.txt", "/no/words");
    CHECK(model.refusal() == Has{"the asset name '/no/words' leads outside"});
  }
  SUBCASE("by a link") {
    const Scratch elsewhere;
    std::filesystem::remove(model / "assets/words.txt");
    CHECK(model.refusal() == Has{"words.txt is missing"});
    std::filesystem::create_symlink(elsewhere.write("private", "text"), model / "assets/words.txt");
    CHECK(model.refusal() == Has{"a link that leads outside"});
  }
}

}  // namespace
}  // namespace graft::testing
