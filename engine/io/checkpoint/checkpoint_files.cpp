#include "engine/io/checkpoint/checkpoint_files.h"

#include <re2/re2.h>

#include <algorithm>

#include "engine/base/error_context.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/io/wire/text_proto.h"
#include "proto/saved_model.pb.h"

namespace graft {
namespace {

namespace fs = std::filesystem;

fs::path directory_of(const fs::path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

/// The prefix itself, or its first shard.
fs::path v1_checkpoint_file(const fs::path& prefix) {
  std::error_code ignored;
  if (fs::is_regular_file(prefix, ignored)) return prefix;
  const std::string first_shard = prefix.filename().string() + "-00000-of-";
  for (const std::string& name : files_ending_in(directory_of(prefix), "")) {
    if (name.starts_with(first_shard)) return directory_of(prefix) / name;
  }
  return {};
}

fs::path only_checkpoint_in(const fs::path& directory) {
  fs::path latest = latest_checkpoint_in(directory);
  if (!latest.empty() && checkpoint_exists(latest)) return latest;
  const std::vector<std::string> indexes = files_ending_in(directory, ".index");
  return indexes.size() == 1 ? checkpoint_prefix_of(directory / indexes[0]) : fs::path();
}

}  // namespace

fs::path shard_path(const fs::path& prefix, int shard, int shards) {
  return with_suffix(prefix, fmt::format(".data-{:05}-of-{:05}", shard, shards));
}

fs::path checkpoint_prefix_of(const fs::path& path) {
  static const RE2 suffix(R"(\.index|\.data-\d+-of-\d+)");
  return RE2::FullMatch(path.extension().string(), suffix) ? fs::path(path).replace_extension() : path;
}

std::vector<std::string> files_ending_in(const fs::path& directory, std::string_view ending) {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, ignored)) {
    std::string name = entry.path().filename();
    if (name.ends_with(ending) && entry.is_regular_file(ignored)) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

fs::path latest_checkpoint_in(const fs::path& directory) {
  const fs::path file = directory / "checkpoint";
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) return {};
  const std::string text = read_text_file(file);
  pb::CheckpointState state;
  in_context(file.string(), [&] { WireField{binary_from_text(text, state)}.parse_into(state); });
  // An absolute path tells where the checkpoint was written, perhaps on Windows, and not where it is now.
  std::string name = state.model_checkpoint_path();
  std::ranges::replace(name, '\\', '/');
  if (name.empty()) return {};
  const bool is_relative = stays_inside(name) && fs::exists(directory_of(directory / name), ignored);
  return directory / (is_relative ? fs::path(name) : fs::path(name).filename());
}

fs::path find_checkpoint(const fs::path& path) {
  std::error_code ignored;
  fs::path prefix =
      path.extension() == ".meta" ? fs::path(path).replace_extension() : checkpoint_prefix_of(path);
  if (checkpoint_exists(prefix)) return prefix;
  if (!fs::is_directory(path, ignored))
    fail("there is no checkpoint {0}: {0}.index is missing", prefix.string());
  for (const fs::path& directory : {path, path / "variables"}) {
    if (fs::path found = only_checkpoint_in(directory); !found.empty()) return found;
  }
  const std::vector<std::string> indexes = files_ending_in(path, ".index");
  if (indexes.empty()) fail("{} holds no checkpoint", path.string());
  fail("{} holds several checkpoints; name one of {}", path.string(), list_some(indexes));
}

fs::path checkpoint_beside(const fs::path& meta_graph) {
  fs::path prefix = fs::path(meta_graph).replace_extension();
  if (checkpoint_exists(prefix)) return prefix;
  // One graph often serves all steps. But for a graph that names its step, no other step's values will do.
  static const RE2 step(R"(-\d+$)");
  return RE2::PartialMatch(prefix.string(), step) ? fs::path() : only_checkpoint_in(directory_of(meta_graph));
}

bool checkpoint_exists(const fs::path& prefix) {
  std::error_code ignored;
  if (fs::exists(with_suffix(prefix, ".index"), ignored)) return true;
  const fs::path old = v1_checkpoint_file(prefix);
  if (!old.empty() && has_table_footer(read_file(old).bytes)) in_context(old.string(), refuse_v1_checkpoint);
  return false;
}

void refuse_v1_checkpoint() {
  throw Error("this is a V1-format checkpoint, which graft does not read",
              "restore it in TensorFlow and save it again: tf.compat.v1.train.Saver writes V2");
}

bool stays_inside(const fs::path& name) {
  const bool has_nul = name.native().find('\0') != std::string::npos;
  return !name.empty() && !has_nul && name.is_relative() && std::ranges::count(name, fs::path("..")) == 0;
}

}  // namespace graft
