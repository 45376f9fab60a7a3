#include <fmt/format.h>

#include <filesystem>

#include "engine/io/numpy.h"
#include "engine/io/save.h"
#include "tests/support/functions.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

std::string bad_input_message(const std::vector<std::string>& arguments, std::string_view input = {}) {
  const Finished done = run_graft(arguments, input);
  CHECK(done.exit_code == 2);
  return done.err;
}

std::string lint_refusal(const std::string& pack) { return bad_input_message({"lint", "-"}, pack); }

struct SavedGraph : Scratch {
  explicit SavedGraph(const Model& model) { save_model(model, file, Format::binary_graph); }
  std::string file = *this / "graph.pb";
};

// AddressSanitizer cannot start under such a limit.
#ifndef __SANITIZE_ADDRESS__
TEST_CASE("running out of memory is an error, and no crash") {
  const SavedGraph saved(model_of("y = Neg(Fill([400000000], 1.0))"));
  const Finished done = run_program(
      {"/bin/sh", "-c", R"(ulimit -v 1000000; exec "$0" run "$1")", build_path("graft"), saved.file});
  CHECK(done.err == Has{"out of memory"});
  CHECK(done.exit_code > 0);
  CHECK(done.exit_code < 128);
}
#endif

TEST_CASE("a pack that nests or expands beyond a limit exits 2") {
  CHECK(lint_refusal("params: {p: " + std::string(5000, '[') + std::string(5000, ']') + "}") ==
        Has{"nested more than 200 deep"});
  std::string pattern = "x";
  for (int i = 0; i < 300; ++i) pattern = fmt::format("Neg({})", pattern);
  CHECK(lint_refusal("rules:\n  - id: r\n    match: y = " + pattern + "\n    replace: y = x\n") ==
        Has{"nested more than 200 deep"});
  std::string aliases = "params:\n  p0: &p0 [1, 1]\n";
  for (int i = 1; i < 40; ++i) aliases += fmt::format("  p{0}: &p{0} [*p{1}, *p{1}]\n", i, i - 1);
  CHECK(lint_refusal(aliases) == Has{"aliases expand to more than"});

  const Scratch scratch;
  scratch.write("p0.yaml", "rules: []");
  for (int i = 1; i < 70; ++i)
    scratch.write(fmt::format("p{}.yaml", i), fmt::format("imports: [p{}.yaml]", i - 1));
  CHECK(bad_input_message({"lint", scratch / "p69.yaml"}) == Has{"nested more than 64 deep"});
}

TEST_CASE("calls that double at each level exit 2 before any is inlined") {
  constexpr int levels = 40;
  Model model = model_of("y = PartitionedCall([x], Tout=[float32], f='f0')");
  for (int level = 0; level < levels; ++level) {
    add_function(model, fmt::format("f{}", level),
                 fmt::format("b = PartitionedCall([a], Tout=[float32], f='f{0}')\n"
                             "c = PartitionedCall([b], Tout=[float32], f='f{0}')",
                             level + 1));
  }
  add_function(model, fmt::format("f{}", levels), "r = Neg(a)");
  CHECK(bad_input_message({"rewrite", SavedGraph(model).file, "--dry-run"}) ==
        Has{"more than 4,000,000 nodes"});
}

TEST_CASE("a tiny constant of a huge shape is rewritten unexpanded, but not run") {
  const SavedGraph saved(
      model_of("c = Const(value=7, dtype=float32, shape=[1000000, 1000000]); y = Neg(Identity(c))"));
  const Finished done = run_graft({"rewrite", saved.file, "-o", saved / "out.pb"});
  CHECK(done.exit_code == 0);
  CHECK(done.out == Has{"cleanup/bypass-identity"});
  CHECK(saved.read("out.pb").size() < 1000);
  CHECK(bad_input_message({"run", saved.file}) == Has{"limit"});
}

TEST_CASE("a run beyond the interpreter's limits exits 2") {
  CHECK(bad_input_message({"run", SavedGraph(model_of("y = Fill([1000000, 1000000], 1.0)")).file}) ==
        Has{"limit"});
  Model endless = model_of("y = While([1.0], cond='yes', body='same')");
  add_function(endless, "yes", "r = Equal(a, a, T=float32)");
  add_function(endless, "same", "r = Neg(a)");
  CHECK(bad_input_message({"run", SavedGraph(endless).file, "--max-steps", "50"}) ==
        Has{"over the limit of 50 loop iterations and calls"});
}

TEST_CASE("a zip entry that claims gigabytes exits 2") {
  const SavedGraph saved(model_of("y = Neg(x)"));
  write_npz(saved / "feeds.npz", {{"x", Tensor::scalar(1.0F)}});
  std::string archive = saved.read("feeds.npz");
  constexpr size_t inflated_size_at = 24;
  archive.replace(archive.find("PK\1\2") + inflated_size_at, 4, "\x01\x01\x01\xC0");
  CHECK(bad_input_message({"run", saved.file, "--feeds", saved.write("feeds.npz", archive)}) ==
        Has{"beyond the limit of 1"});
}

TEST_CASE("running a model writes no file, and reads none outside its directory") {
  const Scratch elsewhere;
  const SavedGraph writer(
      model_of(fmt::format("w = WriteFile(Const(value='{}', dtype=string), Const(value='text', "
                           "dtype=string)); y = Identity(1.0, ^w)",
                           elsewhere / "made")));
  CHECK(bad_input_message({"run", writer.file}) == Has{"WriteFile"});
  CHECK(run_graft({"rewrite", writer.file, "--dry-run"}).exit_code == 0);
  CHECK(std::filesystem::is_empty(elsewhere.path()));

  const SavedGraph reader(model_of(
      fmt::format("y = ReadFile(Const(value='{}', dtype=string))", elsewhere.write("notes", "mine"))));
  CHECK(bad_input_message({"run", reader.file}) == Has{"is no file in the model's directory"});
}

TEST_CASE("a git URL or revision that looks like an option exits 2") {
  CHECK(lint_refusal("imports: [{git: --version, rev: main}]") == Has{"is not a git URL"});
  CHECK(lint_refusal("imports: [{git: ./repository, rev: --version}]") == Has{"is not a git revision"});
}

}  // namespace
}  // namespace graft::testing
