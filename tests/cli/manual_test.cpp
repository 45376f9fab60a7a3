#include "engine/base/file.h"
#include "engine/base/text.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

/// What bash would offer for the last of these words.
std::string bash_completions(const std::string& words) {
  const std::string script =
      run_graft({"completion", "bash"}).out + "COMP_WORDS=(graft " + words + ")\n" + R"(
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    _graft graft "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}")";
  const Finished run = run_program({"bash"}, script);
  return run.out + run.err;
}

}  // namespace

TEST_CASE("docs/commands.md is current") {
  const bool is_current =
      read_text_file(source_path("docs/commands.md")) == run_graft({"manual", "markdown"}).out;
  CHECK_MESSAGE(is_current, "run: graft manual markdown > docs/commands.md");
}

TEST_CASE("every command is in the manual page, and its --help has an example of it") {
  const std::string page = run_graft({"manual"}).out;
  const std::string heading = "## graft ";
  int commands = 0;
  for (const std::string& line : split(run_graft({"manual", "markdown"}).out, '\n')) {
    if (!line.starts_with(heading)) continue;
    const std::string path = line.substr(heading.size());
    const std::string help = run_graft(split(path + " --help", ' ')).out;
    CAPTURE(help);
    CHECK(help.find("graft " + path, help.find("Example:")) != std::string::npos);
    CHECK(page == Has{".SS\n\\&graft " + path});
    ++commands;
  }
  CHECK(commands >= 6);
}

TEST_CASE("bash completes commands, flags and choices, and leaves files to the shell") {
  CHECK(bash_completions("ins") == "inspect\n");
  CHECK(bash_completions("why audit.json --fu") == "--function\n");
  CHECK(bash_completions("completion ''") == "bash zsh\n");
  CHECK(bash_completions("inspect --checkpoint ''") == "\n");
}

}  // namespace graft::testing
