#include <algorithm>

#include "engine/base/file.h"
#include "engine/base/text.h"
#include "tests/support/testing.h"

// A yaml block that starts with "# NAME" is that file; any other is a pack whose tests must pass. In a
// console block,
// "$ " starts a command, and each line after it must be in its output, with "..." for anything.

namespace graft::testing {
namespace {

class DocReader {
 public:
  DocReader() { std::filesystem::create_directory_symlink(source_path("examples"), scratch_ / "examples"); }

  /// Gives the number of commands that ran.
  int follow(std::string_view page) {
    std::string language;
    std::vector<std::string> lines;
    for (const std::string& line : split(read_text_file(source_path(page)), '\n')) {
      if (!line.starts_with("```")) {
        lines.push_back(line);
        continue;
      }
      if (language == "yaml") take_yaml(lines);
      if (language == "console") take_session(lines);
      language = line.substr(3);
      lines.clear();
    }
    return commands_;
  }

 private:
  void take_yaml(const std::vector<std::string>& lines) {
    const bool is_named = lines[0].starts_with("# ");
    scratch_.write(is_named ? lines[0].substr(2) : "example.yaml", join(lines, "\n") + "\n");
    if (!is_named) run("graft test example.yaml", {});
  }

  void take_session(const std::vector<std::string>& lines) {
    for (auto line = lines.begin(); line != lines.end();) {
      const auto next =
          std::find_if(line + 1, lines.end(), [](const std::string& text) { return text.starts_with("$ "); });
      run(line->substr(2), {line + 1, next});
      line = next;
    }
  }

  void run(const std::string& command, std::span<const std::string> shown) {
    ++commands_;
    const Finished finished = run_program({"sh", "-c", R"(cd "$1" && PATH="$2:$PATH" && eval "$3" 2>&1)",
                                           "sh", scratch_.path(), build_path(""), command});
    CAPTURE(command);
    CAPTURE(finished.out);
    const bool shows_error = !shown.empty() && shown[0].starts_with("error:");
    CHECK(finished.exit_code == (command.ends_with("# exits 1") ? 1 : shows_error ? 2 : 0));
    for (std::string_view line : shown) {
      for (size_t gap = 0; gap != std::string_view::npos;
           line.remove_prefix(std::min(line.size(), gap + 3))) {
        gap = line.find("...");
        CHECK(finished.out == Has{std::string(line.substr(0, gap))});
      }
    }
  }

  Scratch scratch_;
  int commands_ = 0;
};

TEST_CASE("the page on definitions runs as written") { CHECK(DocReader().follow("docs/definitions.md") > 2); }
TEST_CASE("the tutorial runs as written") { CHECK(DocReader().follow("docs/tutorial.md") > 5); }
TEST_CASE("the examples of the language reference pass their tests") {
  CHECK(DocReader().follow("docs/language.md") > 5);
}
TEST_CASE("the recipes of the cookbook pass their tests") {
  CHECK(DocReader().follow("docs/cookbook.md") >= 10);
}
TEST_CASE("the page on packs runs as written") { CHECK(DocReader().follow("docs/packs.md") > 5); }
TEST_CASE("the page on the gate runs as written") { CHECK(DocReader().follow("docs/gate.md") > 4); }
TEST_CASE("the page on checks runs as written") { CHECK(DocReader().follow("docs/checks.md") > 4); }

}  // namespace
}  // namespace graft::testing
