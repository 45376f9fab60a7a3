#include "engine/io/model_paths.h"

#include "engine/base/file_endings.h"

namespace graft {

const std::map<std::filesystem::path, FileAccesses::Content>& saved_model_entries() {
  using enum FileAccesses::Content;
  static const std::map<std::filesystem::path, FileAccesses::Content> entries{
      {"saved_model.pb", graph},         {"saved_model.pbtxt", graph}, {"fingerprint.pb", model_data},
      {"keras_metadata.pb", model_data}, {"variables", model_data},    {"assets", model_data}};
  return entries;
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
}

void add_model_writes(FileAccesses& files, const std::filesystem::path& path, Format format) {
  if (format != Format::saved_model)
    return files.writes.push_back({"-o", path, FileAccesses::Content::graph});
  for (const auto& [name, content] : saved_model_entries())
    files.writes.push_back({"-o", path, content, name});
}

std::optional<Diagnostic> misleading_model_ending(const std::filesystem::path& path) {
  if (format_of(path) != Format::saved_model) return std::nullopt;
  return misleading_ending(path, "a SavedModel directory",
                           "for a GraphDef, end the name in .pb or .pbtxt; if a SavedModel is meant, say "
                           "--format saved_model");
}

}  // namespace graft
