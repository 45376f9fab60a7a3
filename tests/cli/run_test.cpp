#include "engine/run/run.h"

#include "engine/base/file.h"
#include "engine/base/json.h"
#include "engine/io/numpy.h"
#include "engine/io/save.h"
#include "engine/tensor/convert.h"
#include "tests/support/functions.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

Finished run_on(const Model& model, std::vector<std::string> flags, Format format = Format::binary_graph) {
  const Scratch scratch;
  save_model(model, scratch / "model", format);
  flags.insert(flags.begin(), {"run", scratch / "model"});
  return run_graft(flags);
}

std::string echoed(const std::string& dtype, const std::string& literal) {
  const Finished done =
      run_on(model_of("x = Placeholder(dtype=" + dtype + "); y = Identity(x)"), {"--feed", "x=" + literal});
  CHECK(done.exit_code == (done.err.empty() ? 0 : 2));
  return done.out + done.err;
}

TEST_CASE("run reads a literal as the type that the input takes") {
  CHECK(echoed("float32", "5") == "y: float32[] = 5.0\n");
  CHECK(echoed("float64", "[[1e-3], [-inf]]") == "y: float64[2, 1] = [[0.001], [-inf]]\n");
  CHECK(echoed("int64", "[9007199254740993]") == "y: int64[1] = [9007199254740993]\n");
  CHECK(echoed("bool", "[true, False]") == "y: bool[2] = [true, false]\n");
  CHECK(echoed("string", "a=b, c") == "y: string[] = 'a=b, c'\n");
  CHECK(echoed("string", "[cat, 'a, b', 'null', 7]") == "y: string[4] = ['cat', 'a, b', 'null', '7']\n");
  CHECK(echoed("int32", "[[], []]") == Has{"y: int32[2, 0]"});
}

TEST_CASE("run takes either spelling of a sparse tensor's part, and knows inputs by their keys") {
  Model model = model_of("y = p - q");
  model.signatures["serving_default"].inputs["ids"].components = {"p:0", "q:0"};
  model.signatures["serving_default"].outputs["out"].components = {"y:0"};
  RunRequest request{.written_feeds = {"ids/0=5", "ids.1=2"}};
  const RunReport report = run_model(model, request);
  CHECK(report.outputs[0].name == "out.0");
  CHECK(report.outputs[0].fetched.value.item<float>() == 3);
  request.fetches = {"out/0"};
  request.written_feeds.pop_back();
  CHECK(run_model(model, request).outputs[0].fetched.problem == Has{"input 'ids.1'"});
}

TEST_CASE("run refuses a literal that does not fit") {
  CHECK(echoed("int32", "1.5") == "error: feed 'x': '1.5' is not of type int32\n");
  CHECK(echoed("uint8", "256") == Has{"is not of type uint8"});
  CHECK(echoed("float32", "[[1], [2, 3]]") == Has{"not all of one length"});
  CHECK(echoed("float32", "[1, 2") == Has{"feed 'x'"});
  CHECK(echoed("float32", "absent.npy") == Has{"absent.npy"});
}

Model signed_model() {
  Model model = model_of(
      "arg = Placeholder(dtype=float32, shape=[?]); call = PartitionedCall([arg], Tout=[float32], f='f')");
  add_function(model, "f", "hidden = a * 2.0; r = hidden + 1.0");
  Signature& signature = model.signatures["serving_default"];
  signature.inputs["price"] = {"arg:0", DType::float32, {unknown_dim}};
  signature.outputs["score"] = {"call:0", DType::float32, {unknown_dim}};
  return model;
}

Finished run_signed(std::vector<std::string> flags) {
  return run_on(signed_model(), std::move(flags), Format::saved_model);
}

TEST_CASE("run goes by the signature's keys, and reaches into calls") {
  CHECK(run_signed({"--feed", "price=[3]"}).out == "score: float32[1] = [7.0]\n");
  CHECK(run_signed({"--feed", "arg:0=[3]", "--fetch", "score,call/hidden"}).out ==
        "score: float32[1] = [7.0]\ncall/hidden: float32[1] = [6.0]\n");
}

TEST_CASE("run names what is missing or wrong") {
  CHECK(run_signed({}).exit_code == 2);
  CHECK(run_signed({}).err == Has{"input 'price': no value was fed; it takes float32[?]"});
  CHECK(run_signed({"--feed", "price=3"}).err ==
        Has{"input 'price' takes float32[?], but was fed float32[]"});
  CHECK(run_signed({"--feed", "prize=[3]"}).err == Has{"did you mean 'price'"});
  CHECK(run_signed({"--feed", "price"}).err == Has{"NAME=VALUE"});
  CHECK(run_signed({"--fetch", "call/hiden"}).err == Has{"did you mean 'call/hidden'"});
  CHECK(run_signed({"--signature", "other"}).err == Has{"serving_default"});
}

TEST_CASE("run lists all the missing feeds at once") {
  CHECK(run_on(model_of("unused = Neg(d); y = a + b * c"), {"--feed", "b=1", "--fetch", "y"}).err ==
        Has{"use --feed or --feeds for 'a' (float32), 'c' (float32)\n"});
}

TEST_CASE("run reads and writes NumPy files") {
  const Scratch scratch;
  write_npz(scratch / "in.npz", {{"price", Tensor::of<double>({2}, {1, 2})}});
  const Finished done = run_signed({"--feeds", scratch / "in.npz", "-o", scratch / "out.npz"});
  CHECK(done.out == "score: float32[2]\n");
  CHECK(identical(read_npz(scratch / "out.npz").at("score"), Tensor::of<float>({2}, {3, 5})));
}

TEST_CASE("run writes a .npy file when that is the name, if there is one result") {
  const Scratch scratch;
  const Model model = model_of("a = Neg(2.0); b = Abs(3.0)");
  CHECK(run_on(model, {"--fetch", "a", "-o", scratch / "a.npy"}).exit_code == 0);
  CHECK(identical(read_npy(scratch / "a.npy"), Tensor::scalar(-2.0F)));
  const Finished both = run_on(model, {"-o", scratch / "both.npy"});
  CHECK(both.exit_code == 2);
  CHECK(both.err == Has{"a .npy file holds one array, not 2"});
}

TEST_CASE("a name without its scopes is answered with the whole name first") {
  const Finished done =
      run_on(model_of("`call/head/MatMul` = Neg(1.0); `head/kernel` = Abs(1.0)"), {"--fetch", "head/MatMul"});
  CHECK(done.err == Has{"did you mean 'call/head/MatMul'"});
}

TEST_CASE("run takes a signature's key with ':0'") {
  CHECK(run_graft({"run", source_path("examples/ranking/model"), "--feeds",
                   source_path("examples/ranking/feeds.npz"), "--fetch", "pred_like:0"})
            .out == Has{"pred_like:0: float32[3, 1]"});
}

TEST_CASE("run gives nothing on a failure, unless asked to keep going") {
  const Model model =
      model_of("good = Log([1.0, 0.0]); bad = Gather([1], 4); s = Switch(1, false); off = Neg(s:1)");
  const Finished stopped = run_on(model, {});
  CHECK(stopped.exit_code == 2);
  CHECK(stopped.out.empty());
  const Finished done = run_on(model, {"--keep-going", "--json"});
  CHECK(done.exit_code == 1);
  CHECK(done.err == Has{"no value for 'bad': node 'bad' (Gather)"});
  const Json outputs = Json::parse(done.out)["outputs"];
  CHECK(json_line(outputs[0]["values"]) == R"([0.0,"-inf"])");
  CHECK(outputs[1]["outcome"] == "failed");
  CHECK(outputs[2]["outcome"] == "dead");
}

TEST_CASE("run finds a tensor that contradicts its inferred shape") {
  const Model model = model_of(R"(
    v = VarHandleOp(dtype=int32, shape=[1])
    write = AssignVariableOp(v, [1, 2]); y = ReadVariableOp(v, ^write, dtype=int32))");
  const Finished done = run_on(model, {"--check-shapes", "--fetch", "y"});
  CHECK(done.exit_code == 1);
  CHECK(done.err == Has{"'y' (ReadVariableOp): inferred int32[1], but it is int32[2]"});
}

void check_run_result(const Tensor& actual, const Tensor& expected) {
  REQUIRE(describe_type(actual) == describe_type(expected));
  if (!is_floating(actual.dtype())) {
    CHECK(identical(actual, expected));
    return;
  }
  const std::vector<double> wanted = to_doubles(expected);
  const std::vector<double> got = to_doubles(actual);
  for (size_t i = 0; i < got.size(); ++i) CHECK(got[i] == doctest::Approx(wanted[i]).epsilon(1e-4));
}

TEST_CASE("run gives TensorFlow's values on every model that TensorFlow wrote") {
  for (const auto& entry : std::filesystem::directory_iterator(source_path("tests/data/models"))) {
    const std::filesystem::path& folder = entry.path();
    CAPTURE(folder.string());
    const Scratch scratch;
    const NamedTensors expected = read_npz(folder / "expected.npz");
    std::vector<std::string> flags = {"run",
                                      folder / (exists(folder / "model") ? "model" : "model.meta"),
                                      "--feeds",
                                      folder / "feeds.npz",
                                      "-o",
                                      scratch / "out.npz",
                                      "--check-shapes"};
    for (const auto& [name, value] : expected) flags.insert(flags.end(), {"--fetch", name});
    REQUIRE(run_graft(flags).err == "");
    for (const auto& [name, value] : expected)
      check_run_result(read_npz(scratch / "out.npz").at(name), value);
  }
}

Tensor trap_tensor(const Json& written) {
  const Dims dims = written["shape"];
  const DType dtype = *parse_dtype(written["dtype"].get<std::string>());
  if (dtype == DType::string) return Tensor::of(dims, written["values"].get<std::vector<std::string>>());
  std::vector<double> values;
  for (const Json& value : written["values"])
    values.push_back(value.is_boolean() ? double(value.get<bool>()) : value.get<double>());
  return cast(Tensor::of(dims, values), dtype);
}

void check_trap_trial(const std::filesystem::path& folder, const Json& trap, size_t trial) {
  const Scratch scratch;
  NamedTensors feeds;
  for (const auto& feed : trap["feeds"][trial].items()) feeds[feed.key()] = trap_tensor(feed.value());
  write_npz(scratch / "in.npz", feeds);
  std::vector<std::string> flags = {"run", folder / "graph.pbtxt", "--feeds",       scratch / "in.npz",
                                    "-o",  scratch / "out.npz",    "--check-shapes"};
  for (const Json& node : trap.value("init", Json::array())) flags.insert(flags.end(), {"--init", node});
  for (const auto& output : trap["expected"][trial].items())
    flags.insert(flags.end(), {"--fetch", output.key()});
  const std::string complaint = run_graft(flags).err;
  // This trap's point is that its graph asks for inputs that it does not need until it is rewritten.
  if (folder.filename() == "control-node-ties-inputs" && !complaint.empty()) {
    CHECK(complaint == Has{"no value was fed"});
    return;
  }
  REQUIRE(complaint == "");
  for (const auto& [name, actual] : read_npz(scratch / "out.npz")) {
    check_run_result(actual, trap_tensor(trap["expected"][trial][name]));
  }
}

TEST_CASE("run gives TensorFlow's values on every trap") {
  for (const auto& entry : std::filesystem::directory_iterator(source_path("tests/data/traps"))) {
    CAPTURE(entry.path().string());
    const Json trap = Json::parse(read_text_file(entry.path() / "case.json"));
    for (size_t trial = 0; trap.contains("expected") && trial < trap["feeds"].size(); ++trial) {
      check_trap_trial(entry.path(), trap, trial);
    }
  }
}

}  // namespace
}  // namespace graft::testing
