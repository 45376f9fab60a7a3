#include "engine/base/overwriting.h"

#include "engine/base/error.h"

namespace graft {

void refuse_overwriting(std::string_view flag, const std::filesystem::path& path,
                        std::span<const std::filesystem::path> inputs) {
  std::error_code absent;
  if (path == "-" || !std::filesystem::is_regular_file(path, absent)) return;
  for (const std::filesystem::path& input : inputs) {
    if (std::filesystem::equivalent(path, input, absent))
      fail("{} {} would overwrite an input", flag, path.string());
  }
}

}  // namespace graft
