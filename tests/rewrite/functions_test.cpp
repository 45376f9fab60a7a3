#include "engine/base/file.h"
#include "tests/rewrite/rewriting.h"

namespace graft::testing {
namespace {

TEST_CASE("the manual lists every function and action as the code describes it") {
  const std::string manual = read_text_file(source_path("docs/functions.md"));
  for (const RuleFunctionSignature& function : vocabulary()) {
    const std::string row = fmt::format("| `{}` | {} |", function.usage, function.description);
    CHECK_MESSAGE(manual.find(row) != std::string::npos, row);
  }
}

}  // namespace
}  // namespace graft::testing
