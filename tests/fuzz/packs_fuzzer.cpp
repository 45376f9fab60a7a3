#include <cstdlib>

#include "engine/packs/load_rules.h"
#include "engine/rewrite/driver.h"
#include "tests/fuzz/harness.h"

namespace graft::fuzzing {

void exercise(std::string_view input) {
  // A made-up import must reach no host and leave nothing behind.
  ::setenv("GIT_ALLOW_PROTOCOL", "none", 1);
  ::setenv("XDG_CACHE_HOME", scratch_path("cache").c_str(), 1);
  parse_rules(std::string(input), vocabulary());
}

}  // namespace graft::fuzzing
