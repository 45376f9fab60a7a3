#include "engine/io/numpy.h"
#include "engine/io/save.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

/// A folder with the model `y = x * scale + shift`, and arrays for it.
struct ScaledModel {
  Scratch scratch;
  std::string model = scratch / "model.pb";
  std::string out = scratch / "out.pb";

  ScaledModel() {
    save_model(model_of("shift = Const([1.0, 1.0]); y = x * scale + shift"), model, Format::binary_graph);
    write_npy(scratch / "scale.npy", Tensor::of<double>({2}, {2, 3}));
    write_npz(scratch / "new.npz", {{"shift:0", Tensor::of<double>({2}, {10, 20})}});
  }
  std::string answer() const { return run_graft({"run", out, "--feed", "x=[1, 1]"}).out; }
};

TEST_CASE("a pipeline file binds and gives weights by paths beside it, and a flag overrides one name") {
  const ScaledModel folder;
  for (const std::string bind : {"{scale: scale.npy}", "['scale=scale.npy']", "{scale: [2, 3]}"}) {
    const std::string config =
        folder.scratch.write("graft.yaml", "model: model.pb\nout: out.pb\nweights: new.npz\nbind: " + bind);
    CHECK(run_graft({"rewrite", "--config", config, "--verify", "require"}).exit_code == 0);
    CHECK(folder.answer() == Has{"[12.0, 23.0]"});
  }
  CHECK(
      run_graft({"rewrite", "--config", folder.scratch / "graft.yaml", "--bind", "scale=[4, 5]"}).exit_code ==
      0);
  CHECK(folder.answer() == Has{"[14.0, 25.0]"});
}

TEST_CASE("the files of --bind and --weights are not written over") {
  const ScaledModel folder;
  for (const std::string name : {"scale.npy", "new.npz"}) {
    const std::string before = folder.scratch.read(name);
    CHECK(run_graft({"rewrite", folder.model, "-o", folder.out, "--bind",
                     "scale=" + folder.scratch / "scale.npy", "--weights", folder.scratch / "new.npz",
                     "--audit", folder.scratch / name})
              .exit_code == 2);
    CHECK(folder.scratch.read(name) == before);
  }
}

TEST_CASE("why names the value that was bound, and verify holds the original to it") {
  const ScaledModel folder;
  const std::string audit = folder.scratch / "audit.json";
  REQUIRE(run_graft({"rewrite", folder.model, "-o", folder.out, "--bind", "scale=[2, 3]", "--audit", audit})
              .out == Has{"graft/bind"});
  CHECK(run_graft({"why", audit, "scale"}).out == Has{"given: --bind scale=[2, 3]"});
  CHECK(run_graft({"verify", folder.model, folder.out, "--bind", "scale=[2, 3]"}).exit_code == 0);
  CHECK(run_graft({"verify", folder.model, folder.out, "--bind", "scale=[2, 4]"}).exit_code == 1);
}

TEST_CASE("in verify, what only computed a bound tensor is no output") {
  const ScaledModel folder;
  save_model(model_of("scale = PlaceholderWithDefault([1.0, 1.0], shape=[2]); y = x * scale"), folder.model,
             Format::binary_graph);
  REQUIRE(run_graft({"rewrite", folder.model, "-o", folder.out, "--bind", "scale=[2, 3]"}).exit_code == 0);
  CHECK(run_graft({"verify", folder.model, folder.out, "--bind", "scale=[2, 3]"}).exit_code == 0);
}

TEST_CASE("in verify, an initializer does not undo the weights") {
  const ScaledModel folder;
  save_model(model_of(R"(shift = VariableV2(dtype=float32, shape=[2]); set = Assign(shift, [1.0, 1.0])
                         init = NoOp(^set); y = x + shift)"),
             folder.model, Format::binary_graph);
  const std::string weights = folder.scratch / "new.npz";
  const std::string saved = folder.scratch / "saved";
  CHECK(run_graft({"verify", folder.model, folder.model, "--outputs=y", "--init=init", "--weights", weights})
            .exit_code == 1);
  REQUIRE(run_graft({"rewrite", folder.model, "--outputs=y", "--init=init", "-o", saved}).exit_code == 0);
  CHECK(run_graft({"verify", folder.model, saved, "--outputs=y", "--weights", weights}).exit_code == 1);
  REQUIRE(run_graft(
              {"rewrite", folder.model, "--outputs=y", "--init=init", "--weights", weights, "-o", folder.out})
              .exit_code == 0);
  CHECK(run_graft({"verify", folder.model, folder.out, "--outputs=y", "--init=init", "--weights", weights})
            .exit_code == 0);
}

TEST_CASE("a wrong rule is still caught under a binding") {
  const ScaledModel folder;
  const std::string pack = folder.scratch.write("wrong.yaml",
                                                "pack: wrong\nversion: 1.0.0\nrules:\n  - id: add\n    "
                                                "match: y = Mul(a, b)\n    replace: y = AddV2(a, b)\n");
  const Finished run =
      run_graft({"rewrite", folder.model, "-o", folder.out, "--bind", "scale=[2, 3]", "--rules", pack});
  CHECK(run.err == Has{"the results differ"});
}

TEST_CASE("the flags for values say how they are written") {
  const ScaledModel folder;
  const auto error = [&](const std::string& flag, const std::string& value) {
    return run_graft({"rewrite", folder.model, "-o", folder.out, flag, value}).err;
  };
  CHECK(error("--bind", "scale") == Has{"expected --bind NAME=VALUE"});
  CHECK(error("--restore", "a,b=") == Has{"expected --restore REGEX=KEY, not 'a,b='"});
  CHECK(error("--weights", folder.scratch / "scale.npy") == Has{"not a .npz archive"});
}

}  // namespace
}  // namespace graft::testing
