#include <fmt/format.h>

#include "engine/base/json.h"
#include "engine/io/save.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

// Nothing that graft says may depend on how its work falls on the cores.
namespace graft::testing {
namespace {

Finished on_one_core(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {"/bin/sh", "-c", R"sh(exec taskset -c "$(taskset -cp $$ | sed 's/.*[ ,-]//')" "$@")sh",
                    "sh", build_path("graft")});
  return run_program(arguments);
}

TEST_CASE("the verdict is the same on one core, at any budget") {
  const Scratch scratch;
  std::string text = "h0 = Placeholder(dtype=float32, shape=[?, 40])";
  for (int i = 0; i < 12; ++i)
    text += fmt::format("; h{} = Tanh(MatMul(h{}, random([40, 40])) * 0.{}1)", i + 1, i, i);
  save_model(model_of(text), scratch / "graph.pb", Format::binary_graph);
  for (const char* budget : {"0.001", "0.01", "0.1", "120"}) {
    const std::vector<std::string> arguments{
        "rewrite", scratch / "graph.pb", "--rules", "inference", "--dry-run", "--json", "--budget", budget};
    const Json verdict = Json::parse(run_graft(arguments).out)["verification"];
    CHECK(verdict["firings_checked"] > 0);
    CHECK(verdict == Json::parse(on_one_core(arguments).out)["verification"]);
  }
}

TEST_CASE("the rules never see an op that only the model lists") {
  const Scratch scratch;
  const std::string model = scratch.write("saved_model.pbtxt", R"(meta_graphs {
    meta_info_def { tags: 'serve' stripped_op_list { op { name: 'Mine' output_arg { name: 'y' type: DT_FLOAT } } } }
    graph_def { node { name: 'y' op: 'Mine' } } })");
  const std::string pack =
      scratch.write("pack.yaml", "rules: [{id: r, match: 'n = Neg(Mine())', replace: n = 0.0}]");
  const std::vector<std::string> arguments{"rewrite", model, "--rules", pack, "--outputs", "y", "--dry-run"};
  CHECK(run_graft(arguments).err == Has{"unknown op 'Mine'"});
  CHECK(on_one_core(arguments).err == Has{"unknown op 'Mine'"});
}

TEST_CASE("a bad pack is reported without waiting for a model that comes through a pipe") {
  const Scratch scratch;
  const std::string pack = scratch.write("pack.yaml", "rules: [{id: r, match: n = Nge(x), replace: n = x}]");
  const Finished done = run_program(
      {"/bin/sh", "-c", R"(mkfifo "$1" && exec timeout 60 "$0" rewrite "$1" --rules "$2" --dry-run)",
       build_path("graft"), scratch / "pipe", pack});
  CHECK(done.err == Has{"unknown op 'Nge'"});
}

}  // namespace
}  // namespace graft::testing
