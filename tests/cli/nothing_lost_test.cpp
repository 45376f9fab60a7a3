#include <filesystem>

#include "engine/base/overwriting.h"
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

TEST_CASE_FIXTURE(Belongings, "every file that a run reads counts as an input") {
  const Has refused{"would overwrite an input"};
  const auto audited_to = [&](const std::string& file, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"rewrite", "--dry-run", "--audit", *this / file});
    return refusal(arguments, file);
  };
  write("packs/pack.yaml", "imports: [{path: ../wrong.yaml}]");
  write("packs/rules/more.yaml", "rules: [{id: s, match: y = Neg(Neg(x)), replace: y = x}]");
  for (const char* file : {"wrong.yaml", "packs/pack.yaml", "packs/rules/more.yaml"}) {
    CHECK(audited_to(file, {graph, "--rules", *this / "packs"}) == refused);
    CHECK(refusal({"test", *this / "packs", "--junit", *this / file}, file) == refused);
  }
  CHECK(refusal({"packs", "lock", pack, "--lock-file", pack}, "wrong.yaml") == refused);
  REQUIRE(run_graft({"packs", "lock", pack}).exit_code == 0);
  CHECK(audited_to("wrong.lock", {graph, "--rules", pack, "--locked"}) == refused);
  CHECK(audited_to("config.yaml", {graph, "--config", write("config.yaml", "seed: 1")}) == refused);

  const std::string index = "model/variables/variables.index";
  CHECK(audited_to(index, {graph, "--import", "m=" + *this / "model"}) == refused);
  std::filesystem::copy(source_path("tests/data/models/vocabulary/model"), *this / "words",
                        std::filesystem::copy_options::recursive);
  CHECK(audited_to("words/assets/words.txt", {*this / "words"}) == refused);

  for (const char* file : {"x.npz", "x.npy"})
    REQUIRE(run_graft({"run", graph, "--feed", "x=1", "--fetch", "x", "-o", *this / file}).exit_code == 0);
  CHECK(audited_to("x.npz", {graph, "--feeds", *this / "x.npz"}) == refused);
  CHECK(refusal({"run", graph, "--feeds", *this / "x.npz", "-o", *this / "x.npz"}, "x.npz") == refused);
  CHECK(refusal({"run", graph, "--feed", "x=" + *this / "x.npy", "-o", *this / "x.npy"}, "x.npy") == refused);
  const std::string ops = write("ops.pbtxt", "op { name: 'AcmeOp' }");
  CHECK(refusal({"convert", graph, "--op-defs", ops, "-o", ops}, "ops.pbtxt") == refused);
}

TEST_CASE_FIXTURE(Belongings, "a model may replace the model that it comes from, but a graph no checkpoint") {
  const std::string model = *this / "model";
  const std::string index = "model/variables/variables.index";
  for (const char* command : {"rewrite", "convert"}) {
    CHECK(refusal({command, model, "--format", "pb", "-o", *this / index}, index) ==
          Has{"would overwrite an input"});
    CHECK(run_graft({command, graph, "-o", graph}).exit_code == 0);
  }
  CHECK(run_graft({"rewrite", model, "-o", model, "--audit", model + "/audit.json"}).exit_code == 0);
  CHECK(run_graft({"rewrite", model, "-o", model, "--audit", model + "/audit.json"}).exit_code == 0);
}

TEST_CASE_FIXTURE(Belongings, "a SavedModel result replaces its own entries, so nothing else may be there") {
  const std::string model = *this / "model";
  for (const char* file :
       {"model/variables/variables.index", "model/variables/variables.data-00000-of-00001"}) {
    CHECK(refusal({"rewrite", graph, "-o", model, "--audit", *this / file}, file) ==
          Has{"would overwrite a model"});
  }
  const std::string inside = write("model/assets/p.yaml", read("wrong.yaml"));
  CHECK(refusal({"rewrite", graph, "-o", model, "--rules", inside}, "model/assets/p.yaml") ==
        Has{"would overwrite an input"});
}

TEST_CASE_FIXTURE(Belongings, "two paths are one file if they lead to one place, now or once it is written") {
  namespace fs = std::filesystem;
  const auto collide = [](const fs::path& a, const fs::path& b) {
    return error_of([&] { check_overwriting({.writes = {{"-a", a}, {"-b", b}}}); }) != "no error";
  };
  const auto destroys = [](const fs::path& written, const fs::path& input) {
    return error_of([&] { check_overwriting({{{input}}, {{"-o", written}}}); }) != "no error";
  };
  fs::create_hard_link(graph, *this / "hard");
  fs::create_symlink("graph.pbtxt", *this / "soft");
  fs::create_symlink("new.pb", *this / "dangling");
  fs::create_symlink("cycle", *this / "cycle");
  fs::create_directory_symlink("model/variables", *this / "folder");
  const std::vector<std::pair<fs::path, fs::path>> same = {
      {graph, *this / "hard"},
      {graph, *this / "soft"},
      {*this / "new.pb", *this / "dangling"},
      {*this / "model/new.pb", *this / "folder/../new.pb"},
      {"not-yet.pb", "./not-yet.pb"}};
  for (const auto& [a, b] : same) CHECK((collide(a, b) && collide(b, a) && destroys(a, b) && destroys(b, a)));
  const std::vector<std::pair<fs::path, fs::path>> apart = {
      {graph, graph + ".json"}, {graph, *this / "cycle"}, {"-", "./-"}, {"", ""}};
  for (const auto& [a, b] : apart) CHECK_FALSE((collide(a, b) || destroys(a, b) || destroys(b, a)));
  for (const char* stream : {"-", "/dev/null"}) CHECK((collide(stream, stream) && !destroys(stream, stream)));
}

TEST_CASE_FIXTURE(Belongings, "assets that the graph does not list, and event files, are checked too") {
  const std::string model = *this / "model";
  for (const char* file : {"model/assets/labels.txt", "model/assets.extra/requests"}) {
    CHECK(refusal({"rewrite", model, "--dry-run", "--audit", write(file, "kept")}, file) ==
          Has{"would overwrite an input"});
  }
  REQUIRE(run_graft({"rewrite", model, "-o", *this / "out"}).exit_code == 0);
  for (const char* file : {"out/assets.extra/requests", "out/assets/labels.txt"}) {
    CHECK(refusal({"rewrite", model, "-o", *this / "out", "--audit", *this / file}, file) ==
          Has{"would overwrite a model"});
  }
  const std::string events = "logs/events.out.tfevents.0000000000.graft";
  CHECK(refusal(
            {"convert", write(events, read("graph.pbtxt")), "--format", "tensorboard", "-o", *this / "logs"},
            events) == Has{"would overwrite an input"});
}

TEST_CASE_FIXTURE(Belongings, "standard output is the same under all its names") {
  const auto shell = [&](const std::string& arguments) {
    write("log", "earlier\n");
    return run_program({"bash", "-c", R"(cd "$1"; "$0" )" + arguments, build_path("graft"), path()});
  };
  for (const std::string name : {"-", "/dev/stdout", "/dev/fd/1", "log"}) {
    CHECK(shell("rewrite graph.pbtxt -o " + name + " >> log").err == Has{"Verdict"});
    CHECK(read("log").starts_with("earlier\nnode {"));
    CHECK(shell("rewrite graph.pbtxt -o - --audit " + name + " >> log").err == Has{"name the same file"});
    CHECK(shell("rewrite graph.pbtxt --dry-run --json --audit " + name + " >> log").err == Has{"to itself"});
  }
  CHECK(shell("rewrite graph.pbtxt -o - --audit /dev/stdout | cat").err == Has{"name the same file"});
  CHECK(shell("rewrite graph.pbtxt --dry-run --audit /dev/stderr 2>> log").exit_code == 0);
  CHECK(read("log").starts_with("earlier\n{"));

  const std::string before = read("graph.pbtxt") + read("wrong.yaml");
  for (const char* arguments :
       {"inspect graph.pbtxt >> graph.pbtxt", "convert graph.pbtxt -o - >> graph.pbtxt",
        "rewrite graph.pbtxt --dry-run --rules wrong.yaml >> wrong.yaml"}) {
    CHECK(shell(arguments).err == Has{"which is an input"});
  }
  CHECK(read("graph.pbtxt") + read("wrong.yaml") == before);
}

TEST_CASE("two outputs may go to one pipe") {
  const Finished done = run_program(
      {"bash", "-c",
       R"(set -o pipefail; "$0" rewrite "$1" --dry-run --audit /dev/stdout --report /dev/stderr 2>&1 | cat)",
       build_path("graft"), source_path("tests/data/bad-input/crlf.pbtxt")});
  CHECK(done.exit_code == 0);
  CHECK(done.out == Has{"format_version"});
  CHECK(done.out == Has{"</html>"});
}

TEST_CASE_FIXTURE(Belongings, "an output that is named like a file of another format gets a warning") {
  const auto warning = [&](const std::string& command, const std::string& name,
                           std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(), {command, graph, "-o", *this / name});
    const Finished done = run_graft(flags);
    CHECK(done.exit_code == 0);
    return done.err;
  };
  CHECK(warning("rewrite", "x.dot") ==
        Has{"named like a .dot file, but graft writes a SavedModel directory"});
  CHECK(std::filesystem::exists(*this / "x.dot/saved_model.pb"));
  for (const char* command : {"rewrite", "convert"}) {
    for (const char* name : {"x.onnx", "x.TFLite", "x.h5", "x.json", "x.meta", "x.pb.gz"})
      CHECK(warning(command, name) == Has{"a SavedModel directory"});
    for (const char* name : {"model.v2", "1.0", "plain", "x.onnx/", "x.pb", "x.PBTXT"})
      CHECK(warning(command, name) == "");
    CHECK(warning(command, "x.onnx", {"--format", "saved_model"}) == "");
  }
  CHECK(warning("convert", "drawn.dot") == "");
  for (const char* name : {"y.json", "y.NPY"})
    CHECK(warning("run", name, {"--feed", "x=1"}) == Has{"a .npz archive"});
  for (const char* name : {"y.npz", "y.npy", "y"}) CHECK(warning("run", name, {"--feed", "x=1"}) == "");
  CHECK(run_graft({"packs", "new", *this / "p.json"}).err == Has{"a pack's directory"});
  CHECK(run_graft({"packs", "new", *this / "q.yaml"}).err == "");
}

}  // namespace
}  // namespace graft::testing
