#include "engine/io/model_paths.h"

#include <algorithm>
#include <map>
#include <string>

#include "engine/base/file_endings.h"
#include "engine/io/checkpoint/checkpoint_files.h"
#include "engine/io/model/assets.h"
#include "engine/io/model/model_file.h"

namespace graft {
namespace {

/// The entries of a SavedModel's directory that loaders read.
const std::map<std::filesystem::path, FileAccesses::Content>& saved_model_entries() {
  using enum FileAccesses::Content;
  static const std::map<std::filesystem::path, FileAccesses::Content> entries{
      {"saved_model.pb", graph},         {"saved_model.pbtxt", graph}, {"fingerprint.pb", model_data},
      {"keras_metadata.pb", model_data}, {"variables", model_data},    {"assets", model_data}};
  return entries;
}

}  // namespace

std::set<std::filesystem::path> own_files_of_saved_model(const std::filesystem::path& directory) {
  const std::filesystem::path graph_file = saved_model_file_in(directory);
  if (graph_file.empty()) return {};
  std::set<std::filesystem::path> own = listed_assets(graph_file);
  for (const auto& [name, content] : saved_model_entries()) {
    // The folders may hold foreign files too. Of a link to a folder, only the link goes.
    if (!std::filesystem::is_directory(std::filesystem::symlink_status(directory / name))) own.insert(name);
  }
  for (const std::string& name : files_ending_in(directory / "variables", "")) {
    if (name != "variables" && checkpoint_prefix_of(name) == "variables") own.insert("variables/" + name);
  }
  return own;
}

Durability durability_for(const Model& model, const std::filesystem::path& path, Format format) {
  const bool is_replaced = std::ranges::any_of(model.files, [&](const std::filesystem::path& file) {
    // In a directory the file may be a link to elsewhere, which is replaced and not followed.
    const bool by_folder = format == Format::saved_model && file != "-";
    return covers_path(path, file) ||
           (by_folder && covers_path(path, std::filesystem::absolute(file).parent_path()));
  });
  return is_replaced ? Durability::synced : Durability::cached;
}

void add_model_reads(FileAccesses& files, const Model& model, const LoadOptions& options) {
  using enum FileAccesses::Content;
  const std::filesystem::path& graph_file = model.files.at(0);
  for (const std::filesystem::path& path : model.files)
    files.reads.push_back({path, path == graph_file ? graph : model_data});
  for (const Asset& asset : model.assets) files.reads.push_back({asset.path, model_data});
  files.add_reads(options.op_defs);
  if (model.kind != Model::Kind::saved_model || graph_file == "-") return;
  // Other loaders read more of the directory than graft does.
  for (const auto& [name, content] : saved_model_entries())
    files.reads.push_back({graph_file.parent_path() / name, content});
  for (const std::filesystem::path& name : asset_names_in(graph_file.parent_path()))
    files.reads.push_back({graph_file.parent_path() / name, model_data});
}

void add_model_writes(FileAccesses& files, const Model& model, const std::filesystem::path& path,
                      Format format) {
  if (format != Format::saved_model)
    return files.writes.push_back({"-o", path, FileAccesses::Content::graph});
  for (const auto& [name, content] : saved_model_entries())
    files.writes.push_back({"-o", path, content, name});
  if (model.kind != Model::Kind::saved_model || model.files.at(0) == "-") return;
  for (const std::filesystem::path& name : asset_names_in(model.files[0].parent_path())) {
    if (*name.begin() == "assets.extra")
      files.writes.push_back({"-o", path, FileAccesses::Content::model_data, name});
  }
}

std::optional<Diagnostic> misleading_model_ending(const std::filesystem::path& path) {
  if (format_of(path) != Format::saved_model) return std::nullopt;
  return misleading_ending(path, "a SavedModel directory",
                           "for a GraphDef, end the name in .pb or .pbtxt; if a SavedModel is meant, say "
                           "--format saved_model");
}

}  // namespace graft
