#include <filesystem>
#include <map>

#include "engine/base/file.h"
#include "engine/base/text.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

namespace fs = std::filesystem;

/// By folder, its row in the table of docs/architecture.md. Folders in one row are one layer.
std::map<std::string, int> documented_layers() {
  std::map<std::string, int> layers;
  int row = 0;
  for (const std::string& line : split(read_text_file(source_path("docs/architecture.md")), '\n')) {
    if (!line.starts_with("| engine/")) continue;
    for (const std::string& folder : split(split(line, '|')[1], ','))
      layers[std::string(trimmed(folder))] = row;
    ++row;
  }
  return layers;
}

std::string folder_of(const std::string& path) {
  constexpr std::string_view kernels = "engine/interpreter/kernels/";
  return path.starts_with(kernels) ? std::string(kernels) : path.substr(0, path.rfind('/') + 1);
}

TEST_CASE("a file of the engine includes only its own layer and those below") {
  const std::map<std::string, int> layers = documented_layers();
  constexpr std::string_view lead = "#include \"";
  int includes = 0;
  for (const fs::path& file : fs::recursive_directory_iterator(source_path("engine"))) {
    if (file.extension() != ".h" && file.extension() != ".cpp") continue;
    const std::string path = fs::relative(file, source_path("")).string();
    REQUIRE_MESSAGE(layers.contains(folder_of(path)), "docs/architecture.md lacks the folder of ", path);
    for (const std::string& line : split(read_text_file(file), '\n')) {
      if (!line.starts_with(lead)) continue;
      const std::string included = split(line, '"')[1];
      if (included.starts_with("proto/") || included.starts_with("include/")) continue;
      const auto layer = layers.find(folder_of(included));
      const bool points_down = layer != layers.end() && layer->second <= layers.at(folder_of(path));
      CHECK_MESSAGE(points_down, path, " includes ", included);
      ++includes;
    }
  }
  CHECK(includes > 0);
}

}  // namespace
}  // namespace graft::testing
