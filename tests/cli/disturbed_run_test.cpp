#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>

#include "engine/base/atomic_directory.h"
#include "engine/base/atomic_file.h"
#include "engine/base/input_watch.h"
#include "engine/base/signals.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

/// Runs graft in a copy of a model. It waits for the file `gate`, a pipe that it opens after the model, and
/// gets `content` from it once the shell has run `change`.
Finished disturbed(const Scratch& scratch, const std::string& arguments, const std::string& content,
                   const std::string& change) {
  const std::string script = R"(cd "$1"; cp -r "$2" model; touch -d yesterday model/*.pb model/variables/*
    shard=model/variables/variables.data-00000-of-00001; mkfifo gate
    { )" + change + "; cat '" +
                             content + R"('; } > gate &
    exec "$0" )" + arguments;
  return run_program({"bash", "-c", script, build_path("graft"), scratch.path(),
                      source_path("tests/data/models/counter/model")});
}

TEST_CASE("a model's file that changes or shrinks during the run is an error that names it") {
  const std::string graph = source_path("tests/data/bad-input/crlf.pbtxt");
  const std::vector<std::pair<std::string, std::string>> commands = {
      {"rewrite model -o out --import m=gate", graph},
      {"run model --feeds gate", source_path("tests/data/models/counter/feeds.npz")},
      {"verify model gate", graph}};
  const std::vector<std::pair<std::string, std::string>> changes = {
      {": > $shard", "00001"},
      {"printf xxxx 1<> $shard", "00001"},
      {"echo >> model/saved_model.pb", "saved_model.pb"}};
  for (const auto& [arguments, content] : commands) {
    for (const auto& [change, file] : changes) {
      const Scratch scratch;
      const Finished done = disturbed(scratch, arguments, content, change);
      CHECK(done.exit_code == 2);
      CHECK(done.err == Has{file + " changed while graft was reading it"});
      CHECK(done.out.empty());
      CHECK(!std::filesystem::exists(scratch / "out"));
    }
  }
}

TEST_CASE("a file that is replaced by renaming has not changed") {
  const Scratch scratch;
  const Finished done =
      disturbed(scratch, "run model --feeds gate", source_path("tests/data/models/counter/feeds.npz"),
                "echo other > new; mv new $shard");
  CHECK_MESSAGE(done.exit_code == 0, done.err);
}

/// The wait status of a process that handles signals as graft does, and whose errors go to the file "errors".
int status_of_child(const Scratch& scratch, const std::function<void()>& body) {
  const pid_t child = ::fork();
  if (child == 0) {
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) static_cast<void>(std::signal(number, SIG_DFL));
    if (std::freopen((scratch / "errors").c_str(), "w", stderr) == nullptr) ::_exit(1);
    handle_signals(2);
    error_of([&] { watch_inputs(body); });
    ::_exit(0);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  return status;
}

TEST_CASE("a signal leaves no draft and commits nothing, and the process dies by it") {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const Scratch scratch;
    scratch.write("place/model/file", "old");
    const std::vector<std::function<void()>> writers = {[&] { static_cast<void>(std::raise(number)); },
                                                        [&] {
                                                          AtomicFile file(scratch / "place/model/file");
                                                          file.write("new");
                                                          static_cast<void>(std::raise(number));
                                                          file.commit();
                                                        },
                                                        [&] {
                                                          AtomicDirectory directory(scratch / "place/model");
                                                          write_file(directory.draft() / "file", "new");
                                                          static_cast<void>(std::raise(number));
                                                          directory.commit();
                                                        }};
    for (const std::function<void()>& writer : writers) {
      const int status = status_of_child(scratch, writer);
      CHECK((WIFSIGNALED(status) && WTERMSIG(status) == number));
      CHECK(scratch.read("place/model/file") == "old");
      CHECK(std::distance(std::filesystem::recursive_directory_iterator(scratch / "place"), {}) == 2);
    }
  }
}

TEST_CASE("a file is written whole from more pieces, and larger ones, than one call takes") {
  std::string content(40 << 20, '\0');
  for (size_t i = 0; i < content.size(); i += 101) content[i] = static_cast<char>(i % 127);
  std::string_view rest = content;
  std::vector<std::string_view> pieces(5000);
  for (size_t i = 0; i < pieces.size(); ++i) {
    pieces[i] = rest.substr(0, i == 3000 ? 35 << 20 : i % 7);
    rest.remove_prefix(pieces[i].size());
  }
  const Scratch scratch;
  AtomicFile file(scratch / "out");
  file.write_whole(pieces);
  file.commit();
  CHECK((scratch.read("out") == content.substr(0, content.size() - rest.size())));
}

TEST_CASE("a file that shrinks while a draft is open leaves no draft") {
  const Scratch scratch;
  const std::string input = scratch.write("place/weights", std::string(1 << 16, 'w'));
  const int status = status_of_child(scratch, [&] {
    const FileContent content = read_watched_file(input);
    AtomicFile file(scratch / "place/out");
    std::filesystem::resize_file(input, 0);
    file.write(std::string(content.bytes));
    file.commit();
  });
  CHECK((WIFEXITED(status) && WEXITSTATUS(status) == 2));
  CHECK(scratch.read("errors") == Has{"weights changed while graft was reading it"});
  CHECK(std::distance(std::filesystem::directory_iterator(scratch / "place"), {}) == 1);
}

}  // namespace
}  // namespace graft::testing
