#include "engine/base/file.h"
#include "tests/support/testing.h"

namespace graft::testing {

TEST_CASE("docs/ops.md is current") {
  const bool is_current = read_text_file(source_path("docs/ops.md")) == run_graft({"ops", "--markdown"}).out;
  CHECK_MESSAGE(is_current, "run: graft ops --markdown > docs/ops.md");
}

TEST_CASE("ops lists kernels and control flow, and nothing that cannot run") {
  const std::string names = run_graft({"ops"}).out;
  CHECK(names == Has{"\nStridedSlice\n"});
  CHECK(names == Has{"\nWhile\n"});
  CHECK(names.find("\nDecodeJpeg\n") == std::string::npos);
  CHECK(run_graft({"ops", "--json"}).out == Has{R"("name": "Conv2D")"});
  CHECK(run_graft({"ops", "--json", "--markdown"}).exit_code == 2);
}

}  // namespace graft::testing
