#include "tests/support/testing.h"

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

}  // namespace graft::testing
