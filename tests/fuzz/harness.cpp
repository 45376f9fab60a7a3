#include "tests/fuzz/harness.h"

#include <cstdint>
#include <cstdlib>

#include "engine/base/error.h"

namespace graft::fuzzing {
namespace {

struct ScratchDirectory {
  ScratchDirectory() {
    if (::mkdtemp(path.data()) == nullptr) report("cannot make a scratch directory");
  }
  ~ScratchDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path = std::filesystem::temp_directory_path() / "graft-fuzz-XXXXXX";
};

}  // namespace

std::filesystem::path scratch_path(std::string_view name) {
  static const ScratchDirectory directory;
  return std::filesystem::path(directory.path) / name;
}

void report(std::string_view finding) {
  fmt::print(stderr, "{}\n", finding);
  std::abort();
}

}  // namespace graft::fuzzing

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    graft::fuzzing::exercise({reinterpret_cast<const char*>(data), size});
  } catch (const graft::Error& refusal) {
    for (const graft::Diagnostic& diagnostic : refusal.diagnostics()) render(diagnostic);
  }
  return 0;
}
