#include "engine/io/model/assets.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/graph/searches.h"
#include "engine/io/checkpoint/checkpoint_files.h"
#include "engine/io/model/asset_readers.h"
#include "engine/io/model/meta_graph.h"
#include "engine/io/model/model_file.h"

namespace graft {
namespace {

namespace fs = std::filesystem;

/// Caches of models link all their files into one store, so the graph's real directory counts too.
bool lies_with_model(const fs::path& graph_file, const fs::path& path) {
  std::error_code problem;
  const fs::path target = fs::weakly_canonical(fs::absolute(path), problem);
  if (problem) fail("cannot read {}: {}", path.string(), problem.message());
  const fs::path file = fs::absolute(graph_file);
  for (const fs::path& root :
       {fs::weakly_canonical(file.parent_path()), fs::weakly_canonical(file).parent_path()}) {
    if (stays_inside(target.lexically_relative(root))) return true;
  }
  return false;
}

void check_link_target(const fs::path& graph_file, const fs::path& path) {
  if (lies_with_model(graph_file, path)) return;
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

/// The graph does not need them, so a link that leads elsewhere is passed over instead of refused.
void add_unlisted_assets(const fs::path& graph_file, std::map<fs::path, fs::path>& files) {
  const fs::path directory = graph_file.parent_path();
  const std::set<fs::path> listed = listed_assets(graph_file);
  for (const fs::path& name : asset_names_in(directory)) {
    const fs::path path = directory / name;
    std::error_code unreadable;
    if (!is_listed(name, listed) && fs::is_regular_file(path, unreadable) &&
        lies_with_model(graph_file, path))
      files.emplace(name, path);
  }
}

}  // namespace

fs::path find_asset(const fs::path& graph_file, const std::string& filename) {
  check_asset_name(filename);
  fs::path path = graph_file.parent_path() / "assets" / filename;
  check_link_target(graph_file, path);
  return path;
}

std::map<fs::path, fs::path> used_asset_files(const Model& model, bool skip_missing) {
  std::map<fs::path, fs::path> files;
  for (const Asset& asset : model.assets) {
    check_asset_name(asset.filename);
    if (!find_node_of(model.graph, asset.tensor)) continue;
    if (!skip_missing && !fs::exists(asset.path) && !is_harmlessly_absent(model, asset)) {
      throw Error(fmt::format("the asset {} is missing", asset.path.string()),
                  "the graph reads that file; copy it there from where the model was exported");
    }
    add_files_under(asset.path, (fs::path("assets") / asset.filename).lexically_normal(),
                    model.files.empty() ? asset.path : model.files[0], files);
  }
  return files;
}

std::map<fs::path, fs::path> asset_files(const Model& model, bool skip_missing) {
  std::map<fs::path, fs::path> files = used_asset_files(model, skip_missing);
  if (model.kind == Model::Kind::saved_model && !model.files.empty() && model.files[0] != "-") {
    // TensorFlow Serving keeps its warm-up requests there.
    const fs::path extra = model.files[0].parent_path() / "assets.extra";
    check_link_target(model.files[0], extra);
    add_files_under(extra, "assets.extra", model.files[0], files);
    add_unlisted_assets(model.files[0], files);
  }
  return files;
}

std::vector<fs::path> asset_names_in(const fs::path& directory) {
  std::vector<fs::path> names;
  for (const char* folder : {"assets", "assets.extra"}) {
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(
             directory / folder, fs::directory_options::skip_permission_denied, absent)) {
      if (entry.is_symlink() || !entry.is_directory())
        names.push_back(folder / entry.path().lexically_relative(directory / folder));
    }
  }
  std::ranges::sort(names);
  return names;
}

std::set<fs::path> listed_assets(const fs::path& graph_file) {
  std::error_code absent;
  // Spares most models a second reading.
  if (fs::is_empty(graph_file.parent_path() / "assets", absent) || absent) return {};
  std::set<fs::path> names;
  try {
    const ModelFile file = open_model_file(graph_file);
    for (const WireField& meta_graph : meta_graphs_of(file)) {
      for (const std::string& filename : asset_filenames_of(meta_graph)) {
        const fs::path name = (fs::path("assets") / filename).lexically_normal();
        if (stays_inside(filename)) names.insert(name.has_filename() ? name : name.parent_path());
      }
    }
  } catch (const Error&) {
    return {};
  }
  return names;
}

bool is_listed(const fs::path& name, const std::set<fs::path>& listed) {
  fs::path start;
  return std::ranges::any_of(name, [&](const fs::path& part) { return listed.contains(start /= part); });
}

}  // namespace graft
