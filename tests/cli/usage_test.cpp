#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "tests/cli/shell_scratch.h"

namespace graft::testing {

TEST_CASE("--version prints the version") {
  const Finished run = run_graft({"--version"});
  CHECK(run.exit_code == 0);
  CHECK(run.out == Has{"graft 0."});
}

TEST_CASE("an unknown command is bad usage") {
  const Finished run = run_graft({"frobnicate"});
  CHECK(run.exit_code == 2);
  CHECK(run.err == Has{"unknown command 'frobnicate'"});
}

TEST_CASE_FIXTURE(ShellScratch, "a standard error that is full or closed changes no result") {
  const std::string rewrite =
      "graft rewrite '" + source_path("examples/missing-input/classifier.pbtxt").string() + "' ";
  REQUIRE(shell(rewrite + "-o expected.pb").exit_code == 0);
  const std::string noisy_rewrite = rewrite + "-o out.pb --lock-file idle --profile";
  for (const std::string redirection : {" 2>/dev/full", " 2>&-"}) {
    CHECK(shell("graft inspect missing.pb" + redirection).exit_code == 2);
    CHECK(shell(noisy_rewrite + redirection).exit_code == 0);
    CHECK(read("out.pb") == read("expected.pb"));
  }
}

TEST_CASE_FIXTURE(ShellScratch, "a standard output that is full or closed is an error") {
  for (const char* command : {"graft --help >/dev/full", "graft --version >&-", "graft packs >&-"}) {
    const Finished run = shell(command);
    CHECK(run.exit_code == 2);
    CHECK(run.err == Has{"cannot write"});
  }
}

TEST_CASE("an unknown flag gets the nearest one") {
  const Finished run = run_graft({"rewrite", "model.pb", "--verfy", "off"});
  CHECK(run.exit_code == 2);
  CHECK(run.err == Has{"unknown flag '--verfy'"});
  CHECK(run.err == Has{"did you mean '--verify'"});
}

TEST_CASE("help is also a command, and common flags may come first") {
  CHECK(run_graft({"help"}).out == run_graft({"--help"}).out);
  CHECK(run_graft({"help", "packs", "lock"}).out == Has{"graft packs lock serving.yaml"});
  CHECK(run_graft({"--json", "lint", "constfold"}).out == Has{"\"ok\": true"});
  CHECK(run_graft({"packs", "list"}).out == Has{"cleanup 1."});
}

TEST_CASE("help has one layout, whatever the version of the argument parser") {
  const std::string help = run_graft({"verify", "--help"}).out;
  CHECK(help ==
        Has{"\nUsage: graft verify [OPTIONS] A B\n\nPositionals:\n  A REQUIRED                  The"});
  CHECK(help == Has{"\n  --init NODE ...             A node to run first; repeatable\n"});
  CHECK(help == Has{"\n  --verify MODE:{auto,require}\n                              With 'auto'"});
  CHECK(help.ends_with("\n\nExample:\n  graft verify saved_model/ optimized.pb\n"));
  CHECK(run_graft({"packs", "--help"}).out == Has{"Usage: graft packs [OPTIONS] [PACK...] [SUBCOMMAND]\n"});
}

TEST_CASE("a choice may be spelt in any case and punctuation") {
  const Scratch scratch;
  const std::string graph = source_path("tests/data/bad-input/crlf.pbtxt");
  CHECK(run_graft({"convert", graph, "-o", scratch / "a.pb", "--format", "SavedModel"}).exit_code == 0);
  CHECK(!scratch.read("a.pb/saved_model.pb").empty());
  CHECK(run_graft({"convert", graph, "-o", scratch / "b.pb", "--format", "text"}).exit_code == 0);
  CHECK(scratch.read("b.pb").starts_with("node {"));
  const Finished wrong = run_graft({"convert", graph, "-o", "-", "--format", "onnx"});
  CHECK(wrong.exit_code == 2);
  CHECK(wrong.err == Has{"onnx not in {pb,pbtxt"});
}

TEST_CASE("a repeatable flag takes one value each time, as it is written") {
  const std::string graph = source_path("tests/data/bad-input/crlf.pbtxt");
  CHECK(run_graft({"rewrite", "--dry-run", "--keep", "[a-z]", graph}).exit_code == 0);
  CHECK(run_graft({"rewrite", "--dry-run", "--keep", "[A,B]", "--keep", "x", graph}).err ==
        Has{"--keep '[A,B]' matches no node"});
}

TEST_CASE("--quiet leaves only errors") {
  const Finished done =
      run_graft({"--quiet", "rewrite", source_path("tests/data/bad-input/crlf.pbtxt"), "--dry-run"});
  CHECK(done.exit_code == 0);
  CHECK((done.out + done.err).empty());
  CHECK(run_graft({"inspect", "absent.pb", "--quiet"}).err == Has{"No such file"});
}

TEST_CASE("errors are coloured on a terminal, unless NO_COLOR is set") {
  const auto on_terminal = [](const std::string& no_colour) {
    const int terminal = ::posix_openpt(O_RDWR | O_NOCTTY);
    REQUIRE((terminal >= 0 && ::unlockpt(terminal) == 0));
    const Finished done = run_program({"/bin/sh", "-c", R"(NO_COLOR=$1 exec "$0" frobnicate 2>"$2")",
                                       build_path("graft"), no_colour, ::ptsname(terminal)});
    CHECK(done.exit_code == 2);
    std::string text(200, '\0');
    text.resize(std::max<ssize_t>(::read(terminal, text.data(), text.size()), 0));
    ::close(terminal);
    return text;
  };
  CHECK(on_terminal("").starts_with("\x1b[1;31merror"));
  CHECK(on_terminal("1").starts_with("error: unknown command"));
}

}  // namespace graft::testing
