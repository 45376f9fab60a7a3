#include <cmath>
#include <filesystem>

#include "engine/base/json.h"
#include "engine/io/numpy.h"
#include "engine/io/save.h"
#include "engine/tensor/convert.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

struct SavingFeeds : Scratch {
  std::string graph_of(const std::string& name, const std::string& text) const {
    save_model(model_of("x = Placeholder(dtype=float32, shape=[?, 3])\n" + text), *this / name,
               Format::binary_graph);
    return *this / name;
  }

  Finished run(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"--save-feeds", feeds});
    return run_graft(arguments);
  }

  Json index() const { return Json::parse(read("feeds/index.json")); }
  std::string file_of(const Json& call) const { return feeds + "/" + call["file"].get<std::string>(); }
  std::string answer(const std::string& model, const Json& call) const {
    const Finished done = run_graft({"run", model, "--feeds", file_of(call), "--json"});
    CHECK(done.exit_code == 0);
    return done.out;
  }

  std::string feeds = *this / "feeds";
  std::string relu = graph_of("relu.pb", "y = Relu(x)");
};

TEST_CASE_FIXTURE(SavingFeeds, "the saved feeds repeat a difference that only steering finds") {
  const std::string a = graph_of("a.pb", "y = Select(IsNan(x), ZerosLike(x), x)");
  const std::string b = graph_of("b.pb", "y = Identity(x)");
  REQUIRE(run({"verify", a, b}).exit_code == 1);
  const Json calls = index()["calls"];
  CHECK(calls.front()["outputs"]["y"] == "agreed");
  CHECK(answer(a, calls.front()) == answer(b, calls.front()));
  CHECK(calls.back()["kind"] == "steered");
  CHECK(calls.back()["outputs"]["y"] == "differed");
  CHECK(answer(a, calls.back()) != answer(b, calls.back()));
  const Finished again = run_graft({"verify", a, b, "--feeds", file_of(calls.back()), "--json"});
  CHECK(Json::parse(again.out)["difference"]["trial"] == 0);
}

TEST_CASE_FIXTURE(SavingFeeds, "a rejected rewrite saves its feeds, and no model") {
  const std::string pack = write("wrong.yaml", "rules: [{id: r, match: y = Relu(x), replace: y = Abs(x)}]");
  CHECK(run({"rewrite", relu, "-o", *this / "out.pb", "--rules", pack}).exit_code == 1);
  CHECK(index()["calls"].back()["outputs"]["y"] == "differed");
  CHECK_FALSE(std::filesystem::exists(*this / "out.pb"));
}

TEST_CASE_FIXTURE(SavingFeeds, "saving feeds changes no verdict, and has inputs where no trial was needed") {
  const std::string other = graph_of("other.pb", "y = Maximum(x, 0)");
  for (const std::string& b : {other, relu}) {
    const Finished saving = run({"verify", relu, b, "--json"});
    CHECK(saving.out == run_graft({"verify", relu, b, "--json"}).out);
    const Json calls = index()["calls"];
    REQUIRE(calls.size() >= 2);
    CHECK(calls[0]["kind"] == (Json::parse(saving.out)["trials"] == 0 ? "extra" : "trial"));
    CHECK(read_npz(file_of(calls[0])).at("x").dim(1) == 3);
    const std::filesystem::directory_iterator files(feeds);
    CHECK(std::distance(begin(files), end(files)) == calls.size() + 2);
  }
  CHECK(index()["calls"][0]["kind"] == "extra");
}

TEST_CASE_FIXTURE(SavingFeeds, "each element has its own bound on rounding") {
  const std::string a = graph_of("a.pb", "y = Log(Exp(x) + 1)");
  const Tensor x = Tensor::of<float>({1, 3}, {-14.3F, 1000.3F, 0.7F});
  write_npz(*this / "x.npz", {{"x", x}});
  const std::string b = graph_of("b.pb", "y = Softplus(x)");
  REQUIRE(run({"verify", a, b, "--feeds", *this / "x.npz", "--trials", "1", "--verify", "auto"}).exit_code ==
          0);
  CHECK(index()["calls"][0]["outputs"]["y"] == "rounding");
  const std::vector<double> bounds = to_doubles(read_npz(feeds + "/rounding.npz").at("0/y"));
  // The sum is near 1, so it is off by 6e-8 though the result is only 6e-7. The second overflows.
  CHECK(bounds[0] > 6e-8);
  CHECK(bounds[0] < 1e-4);
  CHECK(std::isinf(bounds[1]));
  CHECK(bounds[2] < 1e-4);
}

TEST_CASE_FIXTURE(SavingFeeds, "calls that the original rejects are not saved") {
  const std::string a = graph_of("a.pb", "y = CheckNumerics(Sqrt(x), message='m')");
  REQUIRE(run({"verify", a, graph_of("b.pb", "y = Sqrt(Abs(x))"), "--verify", "auto"}).exit_code == 0);
  const Json calls = index()["calls"];
  REQUIRE(calls.size() > 2);
  for (const Json& call : calls) CHECK(answer(a, call) == Has{"computed"});
}

TEST_CASE_FIXTURE(SavingFeeds, "the index has the names on both sides, and what was stated of the original") {
  const std::string model = graph_of("m.pb", "t = Placeholder(dtype=float32, shape=[]); y = Relu(x * t)");
  REQUIRE(run({"rewrite", model, "--dry-run", "--bind", "t=2", "--rename", "y=z"}).exit_code == 0);
  const Json saved = index();
  CHECK(saved["format_version"] == 1);
  CHECK(saved["entry_points"][0]["outputs"][0] == Json{{"name", "z"}, {"original", "y"}, {"result", "z"}});
  const Json& value = saved["original"]["values"][0];
  CHECK(value["tensor"] == "t");
  CHECK(identical(read_npz(feeds + "/stated.npz").at(value["array"]), Tensor::scalar(2.0F)));
  CHECK(run({"verify", model, graph_of("b.pb", "y = Relu(x + x)"), "--bind", "t=2"}).exit_code == 0);
  CHECK(index()["original"]["values"][0] == value);
}

TEST_CASE_FIXTURE(SavingFeeds, "a tensor with two keys is saved once") {
  Model model = model_of("x = Placeholder(dtype=float32, shape=[3]); y = Relu(x)");
  const SignatureTensor x{"x:0", DType::float32};
  model.signatures["serving_default"] = {{{"alias", x}, {"x", x}}, {{"y", {"y:0", DType::float32}}}, "", ""};
  save_model(model, *this / "model", Format::saved_model);
  REQUIRE(run({"rewrite", *this / "model", "-o", *this / "out.pb"}).exit_code == 0);
  const Json call = index()["calls"][0];
  CHECK(read_npz(file_of(call)).size() == 1);
  CHECK(answer(*this / "model", call) == answer(*this / "out.pb", call));
}

TEST_CASE_FIXTURE(SavingFeeds, "the index says which calls build on the state of earlier ones") {
  const std::string config = write("job.yaml", "save_feeds: feeds");
  const std::string counter = source_path("tests/data/models/counter/model");
  REQUIRE(run_graft({"rewrite", counter, "-o", *this / "out", "--config", config}).exit_code == 0);
  const Json saved = index();
  CHECK(saved["has_state"] == true);
  CHECK(saved["calls"][0]["continues"] == false);
  CHECK(saved["calls"][1]["continues"] == true);
}

TEST_CASE_FIXTURE(SavingFeeds, "saved feeds replace nothing but saved feeds") {
  const auto refusal = [&](const std::vector<std::string>& arguments) {
    const Finished done = run(arguments);
    CHECK(done.exit_code == 2);
    return done.err;
  };
  CHECK(refusal({"rewrite", relu, "--dry-run", "--verify", "off"}) == Has{"with --verify off"});
  CHECK(refusal({"rewrite", relu, "-o", feeds}) == Has{"must lie outside the SavedModel"});
  CHECK_FALSE(std::filesystem::exists(feeds));

  REQUIRE(run({"verify", relu, relu}).exit_code == 0);
  const std::string first = file_of(index()["calls"][0]);
  CHECK(refusal({"verify", relu, relu, "--feeds", first}) == Has{"would overwrite an input"});
  CHECK(refusal({"rewrite", relu, "--dry-run", "--feeds", first}) == Has{"would overwrite an input"});
  CHECK(refusal({"rewrite", relu, "--dry-run", "--audit", feeds + "/audit.json"}) == Has{"the same file"});

  write("feeds/mine.npz", "a day's traffic");
  CHECK(refusal({"rewrite", relu, "-o", *this / "out.pb"}) == Has{"would delete 'mine.npz'"});
  CHECK(read("feeds/mine.npz") == "a day's traffic");
  CHECK_FALSE(std::filesystem::exists(*this / "out.pb"));

  write("site/index.json", R"({"format": "mine"})");
  feeds = *this / "site";
  CHECK(refusal({"verify", relu, relu}) == Has{"would delete 'index.json'"});
  feeds = relu;
  CHECK(refusal({"verify", relu, relu}) == Has{"is not a directory"});
  feeds = "-";
  CHECK(refusal({"verify", relu, relu}) == Has{"standard output"});
}

}  // namespace
}  // namespace graft::testing
