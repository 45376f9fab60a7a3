#include "tests/support/testing.h"

namespace graft::testing {
namespace {

constexpr std::string_view two_no_ops = R"(node {
  name: "b"
  op: "NoOp"
  input: "^a"
}
node {
  name: "a"
  op: "NoOp"
}
)";

std::string printed_graph(const std::string& model) {
  const Finished run = run_graft({"convert", model, "-o", "-"});
  CHECK_MESSAGE(run.exit_code == 0, run.err);
  return run.out;
}

TEST_CASE("binary to text and back gives the same bytes") {
  const Scratch scratch;
  const Finished first =
      run_graft({"convert", source_path("examples/ranking/model"), "-o", scratch / "a.pb"});
  CHECK(first.err == Has{"a GraphDef leaves out the values of 20 variables, 1 signature"});
  CHECK(run_graft({"convert", scratch / "a.pb", "-o", scratch / "a.PBTXT"}).err.empty());
  CHECK(run_graft({"convert", scratch / "a.PBTXT", "-o", scratch / "b.pb"}).exit_code == 0);
  CHECK(scratch.read("a.PBTXT").starts_with("node {"));
  CHECK(printed_graph(scratch / "b.pb") == scratch.read("a.PBTXT"));
}

TEST_CASE("what text cannot hold is named") {
  const Finished run = run_graft({"convert", "-", "-o", "-"}, "\x0A\x0C\x0A\x01n\x12\x04NoOp\x98\x06\x01");
  CHECK(run.exit_code == 0);
  CHECK(run.err == Has{"text cannot hold unknown field 99 of NodeDef"});
}

TEST_CASE("ordinary files load, whatever their name or encoding") {
  const Scratch scratch;
  std::string utf16 = "\xFF\xFE";
  for (const char letter : two_no_ops) utf16.append({letter, '\0'});
  CHECK(printed_graph(scratch.write("utf16.pbtxt", utf16)) == two_no_ops);
  CHECK(printed_graph(scratch.write("我的 模型/text.PB", two_no_ops)) == two_no_ops);
  CHECK(printed_graph(scratch.write(
            "terse", "# {\nnode: [<name:'b', op:'NoOp'; input:['^a']>, {name:'a' op:'NoOp'}]")) ==
        two_no_ops);
  const Finished binary = run_graft({"convert", "-", "-o", "-", "--format", "pb"}, two_no_ops);
  CHECK(printed_graph(scratch.write("binary.pbtxt", binary.out)) == two_no_ops);
  for (const std::string file : {"byte-order-mark", "crlf", "custom-op"}) {
    CHECK(printed_graph(source_path("tests/data/bad-input/" + file + ".pbtxt")) == Has{"Placeholder"});
  }
}

TEST_CASE("a model is found by any of the paths that people give for it") {
  const std::filesystem::path models = source_path("tests/data/models");
  const std::string counter = printed_graph(models / "counter/model");
  CHECK(printed_graph(models / "counter/model/saved_model.pb") == counter);
  const Scratch versions;
  versions.write("9/saved_model.pb", "older");
  std::filesystem::copy(models / "counter/model", versions / "010", std::filesystem::copy_options::recursive);
  CHECK(printed_graph(versions.path()) == counter);

  const std::string checkpoint = printed_graph(models / "checkpoint/model.meta");
  for (const char* name : {"", "model", "model.index", "model.data-00000-of-00001"}) {
    CHECK(printed_graph(models / "checkpoint" / name) == checkpoint);
  }
}

TEST_CASE("only a SavedModel directory is ever replaced") {
  const Scratch scratch;
  const std::string graph = scratch.write("graph.pbtxt", two_no_ops);
  const std::string file = scratch.write("papers/thesis", "years of work");
  const std::vector<std::pair<std::string, std::string>> cases{{scratch / "papers", "not a SavedModel"},
                                                               {file, "is a file"},
                                                               {scratch / "no/such.pb", "No such file"}};
  for (const auto& [out, cause] : cases) {
    const Finished run = run_graft({"convert", graph, "-o", out});
    CHECK(run.exit_code == 2);
    CHECK(run.err == Has{cause});
  }
  CHECK(scratch.read("papers/thesis") == "years of work");
}

TEST_CASE("a full disk or a kill leaves the previous output, also when it is the input") {
  const Scratch scratch;
  for (const std::string name : {"model", "graph.pb"}) {
    const std::string file = name == "model" ? "model/saved_model.pb" : name;
    run_graft({"convert", source_path("examples/ranking/model"), "-o", scratch / name});
    const std::string before = scratch.read(file);
    // Writing past the limit on file size fails, or kills the program unless it ignores the signal.
    const auto convert_with_little_room = [&](const std::string& prelude) {
      return run_program({"/bin/sh", "-c",
                          prelude + R"(ulimit -c 0; ulimit -f 8; exec "$0" convert "$1" -o "$1")",
                          build_path("graft"), scratch / name});
    };
    const Finished full = convert_with_little_room("trap '' XFSZ; ");
    CHECK(full.exit_code == 2);
    CHECK(full.err == Has{"cannot write " + scratch / name});
    CHECK(convert_with_little_room("").exit_code != 0);
    CHECK(scratch.read(file) == before);
  }
}

TEST_CASE("dot draws the model with its calls inlined, unless told otherwise") {
  const std::vector<std::string> command{
      "convert", source_path("examples/ranking/model"), "-o", "-", "--format", "dot"};
  const auto drawn = [&](std::vector<std::string> flags) {
    flags.insert(flags.begin(), command.begin(), command.end());
    return run_graft(flags).out;
  };
  CHECK(drawn({}) == Has{"\\nSoftmax"});
  CHECK(drawn({"--keep-calls"}).find("Softmax") == std::string::npos);
  const std::string near = drawn({"--keep-calls", "--around", "serving_default_user_id", "--depth", "1"});
  CHECK(near == Has{R"("serving_default_user_id" -> "StatefulPartitionedCall")"});
  CHECK(near.find("item_id") == std::string::npos);
}

TEST_CASE("in dot, an op's name stays text") {
  const Finished run =
      run_graft({"convert", "-", "-o", "-", "--format", "dot"}, R"(node { name: "a" op: 'X"]\\N&lt;' })");
  CHECK(run.out == Has{R"(label="a\nX\"]\\N&amp;lt;")"});
}

}  // namespace
}  // namespace graft::testing
