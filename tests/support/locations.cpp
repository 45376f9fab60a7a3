#include "tests/support/testing.h"

namespace graft::testing {

std::filesystem::path source_path(std::string_view relative) {
  return std::filesystem::path(GRAFT_SOURCE_DIR) / relative;
}

std::filesystem::path build_path(std::string_view relative) {
  return std::filesystem::path(GRAFT_BUILD_DIR) / relative;
}

}  // namespace graft::testing
