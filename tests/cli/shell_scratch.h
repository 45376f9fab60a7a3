#pragma once

#include "tests/support/testing.h"

namespace graft::testing {

struct ShellScratch : Scratch {
  /// Runs in the scratch directory, with `graft` on the path.
  Finished shell(const std::string& command) const {
    return run_program(
        {"sh", "-c",
         R"(cd "$1" && PATH="$2:$PATH" && XDG_CACHE_HOME="$1/cache" && export XDG_CACHE_HOME && eval "$3")",
         "sh", path(), build_path(""), command});
  }
};

}  // namespace graft::testing
