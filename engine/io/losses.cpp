#include "engine/io/losses.h"

#include <algorithm>
#include <set>

#include "engine/base/atomic_directory.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/io/checkpoint/checkpoint_files.h"
#include "engine/io/model/asset_readers.h"
#include "engine/io/model/assets.h"
#include "engine/io/model/meta_graph.h"
#include "proto/saved_model.pb.h"

namespace graft {
namespace {

namespace fs = std::filesystem;

constexpr const char* warm_up_requests = "assets.extra/tf_serving_warmup_requests";

bool has_own_directory(const Original& original) {
  return original.kind == Model::Kind::saved_model && original.graph_file != "-";
}

bool same_tensors(const std::map<std::string, SignatureTensor>& a,
                  const std::map<std::string, SignatureTensor>& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) {
    return x.first == y.first && x.second.dtype == y.second.dtype && x.second.shape == y.second.shape;
  });
}

/// A request gives values for the inputs, but only names the outputs.
bool takes_same_requests(const Signature& before, const Signature& after) {
  return same_tensors(before.inputs, after.inputs) &&
         std::ranges::all_of(before.outputs,
                             [&](const auto& output) { return after.outputs.contains(output.first); });
}

std::vector<std::string> dropped_signatures(const Original& original, const Model& result, Format format) {
  std::vector<std::string> names;
  for (const auto& [name, signature] : original.signatures) {
    if (format != Format::saved_model || !result.signatures.contains(name))
      names.push_back(fmt::format("'{}'", name));
  }
  return names;
}

/// The files beside the original's graph that the result neither holds nor reads.
std::vector<std::string> assets_not_carried(const Original& original, const Model& result, Format format) {
  std::set<fs::path> carried;
  for (const auto& [name, path] :
       format == Format::saved_model ? asset_files(result, true) : used_asset_files(result, true)) {
    carried.insert(path.lexically_normal());
  }
  std::vector<std::string> names;
  const fs::path directory = original.graph_file.parent_path();
  for (const fs::path& name : asset_names_in(directory)) {
    if (!carried.contains((directory / name).lexically_normal())) names.push_back(name);
  }
  return names;
}

void add_lost_files(const Original& original, const Model& result, std::vector<std::string>& parts) {
  const fs::path directory = original.graph_file.parent_path();
  if (fs::exists(directory / "keras_metadata.pb")) parts.emplace_back("keras_metadata.pb");
  const std::set<fs::path> listed = listed_assets(original.graph_file);
  const std::map<fs::path, fs::path> written = asset_files(result, true);
  std::vector<std::string> assets = assets_not_carried(original, result, Format::saved_model);
  std::erase_if(assets,
                [&](const std::string& name) { return !is_listed(name, listed) && !written.contains(name); });
  if (!assets.empty()) parts.push_back(list_some(assets));
  if (fs::is_symlink(directory / "assets"))
    parts.emplace_back("the link 'assets', though not the folder that it leads to");
  if (checkpoint_exists(directory / "variables" / "variables"))
    parts.emplace_back("whatever the checkpoint holds that the result does not use");
}

void note_replacement(const Original& original, const Model& result, Format format,
                      std::vector<std::string>& notes) {
  std::vector<std::string> parts = parts_never_written(original);
  if (const std::vector<std::string> names = dropped_signatures(original, result, format); !names.empty())
    parts.push_back(fmt::format("the signature{} {}", names.size() > 1 ? "s" : "", list_some(names)));
  if (format == Format::saved_model) add_lost_files(original, result, parts);
  if (parts.empty()) return;
  notes.push_back(
      fmt::format("replacing the original loses {}. With another -o, the original stays", join(parts, "; ")));
}

void note_assets_left_behind(const Original& original, const Model& result, Format format,
                             std::vector<std::string>& notes) {
  const std::vector<std::string> names = assets_not_carried(original, result, format);
  if (names.empty()) return;
  notes.push_back(
      fmt::format("the result leaves behind {}; {}", list_some(names),
                  format == Format::saved_model
                      ? "its graph does not read them, so copy any that something else needs"
                      : "a GraphDef has no place for assets or warm-up requests, but a SavedModel has"));
}

void note_absent_assets(const Model& result, std::vector<std::string>& notes) {
  std::vector<std::string> names;
  for (const Asset& asset : result.assets) {
    if (is_harmlessly_absent(result, asset)) names.push_back(asset.path);
  }
  if (names.empty()) return;
  notes.push_back(
      fmt::format("the model lists {}, which is missing; nothing opens it, so the result does without",
                  list_some(names)));
}

void note_stale_warm_up(const Original& original, const Model& result, const fs::path& path,
                        std::vector<std::string>& notes) {
  std::vector<std::string> reasons;
  if (asset_files(result, true).contains(warm_up_requests)) {
    for (const auto& [name, before] : original.signatures) {
      const auto after = result.signatures.find(name);
      if (after == result.signatures.end()) {
        reasons.push_back(fmt::format("the signature '{}' is gone", name));
      } else if (!takes_same_requests(before, after->second)) {
        reasons.push_back(fmt::format("the signature '{}' has other keys, types or shapes", name));
      }
    }
  } else if (fs::exists(directory_place(path) / warm_up_requests)) {
    reasons.emplace_back("they were made for the model that the result replaces");
  }
  if (reasons.empty()) return;
  notes.push_back(
      fmt::format("the result has warm-up requests, but {}. TensorFlow Serving will not load the model if a "
                  "request fails: record them again, or delete {}",
                  list_some(reasons, 3), (path / warm_up_requests).string()));
}

}  // namespace

Original::Original(const Model& model, const LoadOptions& options)
    : kind(model.kind), graph_file(model.files.at(0)), tags(options.tags), signatures(model.signatures) {}

std::vector<std::string> parts_never_written(const Original& original) {
  if (original.kind == Model::Kind::graph_def) return {};
  const ModelFile file = open_model_file(original.graph_file);
  std::vector<std::string> parts;
  if (const int64_t others = std::ssize(meta_graphs_of(file)) - 1; others > 0)
    parts.push_back(counted(others, "other meta graph"));
  if (choose_meta_graph(file, original.tags).find(pb::MetaGraphDef::kObjectGraphDefFieldNumber))
    parts.emplace_back("the object graph (the Python objects behind the signatures, such as a Keras model)");
  return parts;
}

bool is_in_place(const Original& original, const fs::path& path, Format format) {
  if (original.graph_file == "-") return false;
  std::error_code absent;
  if (format != Format::saved_model) return fs::equivalent(original.graph_file, path, absent);
  return original.kind == Model::Kind::saved_model &&
         fs::equivalent(fs::absolute(original.graph_file).parent_path(), directory_place(path), absent);
}

std::vector<std::string> notes_on_saving(const Original& original, const Model& result, const fs::path& path,
                                         Format format) {
  std::vector<std::string> notes;
  if (is_in_place(original, path, format)) {
    note_replacement(original, result, format, notes);
  } else if (has_own_directory(original)) {
    note_assets_left_behind(original, result, format, notes);
  }
  if (format != Format::saved_model) return notes;
  note_absent_assets(result, notes);
  note_stale_warm_up(original, result, path, notes);
  return notes;
}

}  // namespace graft
