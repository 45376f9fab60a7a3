#include <filesystem>

#include "tests/support/testing.h"

namespace graft::testing {
namespace {

/// A graph, a SavedModel and a wrong pack, none of which a refused command may change.
struct Belongings : Scratch {
  Belongings() {
    std::filesystem::copy(source_path("tests/data/models/counter/model"), *this / "model",
                          std::filesystem::copy_options::recursive);
  }

  std::string refusal(const std::vector<std::string>& arguments, const std::string& file,
                      int exit_code = 2) const {
    const std::string before = read(file);
    const Finished done = run_graft(arguments);
    CHECK(done.exit_code == exit_code);
    CHECK(read(file) == before);
    return done.err;
  }

  std::string graph = write("graph.pbtxt", R"(
    node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }
    node { name: 'y' op: 'Relu' input: 'x' attr { key: 'T' value { type: DT_FLOAT } } })");
  std::string pack = write("wrong.yaml", "rules: [{id: r, match: y = Relu(x), replace: y = Abs(x)}]");
};

TEST_CASE_FIXTURE(Belongings,
                  "a SavedModel replaces no file and no other directory, however its path is spelt") {
  CHECK(refusal({"rewrite", graph, "-o", graph + "/"}, "graph.pbtxt") == Has{"is a file"});
  CHECK(refusal({"convert", graph, "-o", pack + "/."}, "wrong.yaml") == Has{"is a file"});
  write("papers/variables/notes", "years of work");
  CHECK(refusal({"rewrite", graph, "-o", *this / "absent/../papers"}, "papers/variables/notes") ==
        Has{"not a SavedModel"});

  write("model/notes", "kept");
  CHECK(run_graft({"convert", graph, "-o", *this / "absent/../model/"}).exit_code == 0);
  CHECK(read("model/notes") == "kept");
}

TEST_CASE_FIXTURE(Belongings, "a failed check leaves an input that is also the output") {
  CHECK(refusal({"rewrite", graph, "-o", graph, "--rules", pack}, "graph.pbtxt", 1) ==
        Has{"the results differ"});
}

TEST_CASE_FIXTURE(Belongings, "what is not a model replaces no input") {
  const Has refused{"would overwrite an input"};
  const std::string index = "model/variables/variables.index";
  CHECK(refusal({"run", graph, "--feed", "x=1", "-o", graph}, "graph.pbtxt") == refused);
  CHECK(refusal({"convert", graph, "--format", "dot", "-o", graph}, "graph.pbtxt") == refused);
  CHECK(refusal({"rewrite", graph, "--dry-run", "--rules", pack, "--audit", pack}, "wrong.yaml") == refused);
  CHECK(refusal({"rewrite", *this / "model", "--dry-run", "--report", *this / index}, index) == refused);
  CHECK(refusal({"test", pack, "--junit", pack}, "wrong.yaml") == refused);
}

}  // namespace
}  // namespace graft::testing
