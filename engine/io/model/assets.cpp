#include "engine/io/model/assets.h"

#include "engine/base/error.h"
#include "engine/graph/searches.h"
#include "engine/io/checkpoint/checkpoint_files.h"

namespace graft {
namespace {

namespace fs = std::filesystem;

/// Caches of models link all their files into one store, so the graph's real directory counts too.
void check_link_target(const fs::path& graph_file, const fs::path& path) {
  std::error_code problem;
  const fs::path target = fs::weakly_canonical(fs::absolute(path), problem);
  if (problem) fail("cannot read {}: {}", path.string(), problem.message());
  const fs::path file = fs::absolute(graph_file);
  for (const fs::path& root :
       {fs::weakly_canonical(file.parent_path()), fs::weakly_canonical(file).parent_path()}) {
    if (stays_inside(target.lexically_relative(root))) return;
  }
  throw Error(fmt::format("the asset {} is a link that leads outside the model's directory", path.string()),
              "copy the model with 'cp -rL'");
}

/// An asset may be a directory.
void add_files_under(const fs::path& source, const fs::path& name, const fs::path& graph_file,
                     std::map<fs::path, fs::path>& files) {
  if (fs::is_regular_file(source)) files.emplace(name, source);
  if (!fs::is_directory(source)) return;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(source)) {
    if (entry.is_symlink()) check_link_target(graph_file, entry.path());
    if (entry.is_regular_file()) files.emplace(name / entry.path().lexically_relative(source), entry.path());
  }
}

void check_asset_name(const std::string& filename) {
  if (!stays_inside(filename)) fail("the asset name '{}' leads outside the model's directory", filename);
}

}  // namespace

fs::path find_asset(const fs::path& graph_file, const std::string& filename) {
  check_asset_name(filename);
  fs::path path = graph_file.parent_path() / "assets" / filename;
  check_link_target(graph_file, path);
  return path;
}

std::map<fs::path, fs::path> asset_files(const Model& model, bool skip_missing) {
  std::map<fs::path, fs::path> files;
  for (const Asset& asset : model.assets) {
    check_asset_name(asset.filename);
    if (!find_node_of(model.graph, asset.tensor)) continue;
    if (!skip_missing && !fs::exists(asset.path)) fail("the asset {} is missing", asset.path.string());
    add_files_under(asset.path, fs::path("assets") / asset.filename,
                    model.files.empty() ? asset.path : model.files[0], files);
  }
  if (model.kind == Model::Kind::saved_model && !model.files.empty() && model.files[0] != "-") {
    // TensorFlow Serving keeps its warm-up requests there.
    const fs::path extra = model.files[0].parent_path() / "assets.extra";
    check_link_target(model.files[0], extra);
    add_files_under(extra, "assets.extra", model.files[0], files);
  }
  return files;
}

}  // namespace graft
