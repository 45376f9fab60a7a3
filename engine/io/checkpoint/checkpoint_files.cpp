#include "engine/io/checkpoint/checkpoint_files.h"

#include <re2/re2.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "engine/base/error_context.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/io/wire/text_proto.h"
#include "proto/saved_model.pb.h"

namespace graft {
namespace {

namespace fs = std::filesystem;

fs::path directory_of(const fs::path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

struct V1ShardName {
  std::string prefix;
  /// 0 for a pattern that leaves it open.
  int shards = 0;
};

std::optional<V1ShardName> parse_v1_shard_name(const std::string& name) {
  static const RE2 form(R"((.+)-(?:\d{5}|\?{5})-of-(\d{5}|\?{5}))");
  std::string prefix;
  std::string count;
  if (!RE2::FullMatch(name, form, &prefix, &count) || prefix.ends_with(".data")) return std::nullopt;
  return V1ShardName{std::move(prefix), count[0] == '?' ? 0 : std::stoi(count)};
}

bool has_index_file(const fs::path& prefix) {
  std::error_code ignored;
  return fs::exists(with_suffix(prefix, ".index"), ignored);
}

/// Their prefixes, without the directory. V1 checkpoints count only where there are no others.
std::vector<std::string> checkpoints_in(const fs::path& directory) {
  std::vector<std::string> names = mapped(files_ending_in(directory, ".index"), [](const std::string& name) {
    return checkpoint_prefix_of(name).string();
  });
  if (!names.empty()) return names;
  for (const std::string& name : files_ending_in(directory, "")) {
    if (is_table_file(directory / name))
      names.push_back(parse_v1_shard_name(name).value_or(V1ShardName{name}).prefix);
  }
  sort_and_deduplicate(names);
  return names;
}

fs::path only_checkpoint_in(const fs::path& directory) {
  fs::path latest = latest_checkpoint_in(directory);
  if (!latest.empty() && checkpoint_exists(latest)) return latest;
  const std::vector<std::string> names = checkpoints_in(directory);
  return names.size() == 1 ? directory / names[0] : fs::path();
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
  const std::vector<std::string> names = checkpoints_in(path);
  if (names.empty()) fail("{} holds no checkpoint", path.string());
  fail("{} holds several checkpoints; name one of {}", path.string(), list_some(names));
}

fs::path checkpoint_beside(const fs::path& meta_graph) {
  fs::path prefix = fs::path(meta_graph).replace_extension();
  // Beside `model.meta`, a file `model` is its checkpoint even if damaged. Beside `model.pbtxt` it may be
  // anything.
  std::error_code ignored;
  const bool is_other_file = meta_graph.extension() != ".meta" && !has_index_file(prefix) &&
                             fs::is_regular_file(prefix, ignored) && !is_table_file(prefix);
  if (!is_other_file && checkpoint_exists(prefix)) return prefix;
  // One graph often serves all steps. But for a graph that names its step, no other step's values will do.
  static const RE2 step(R"(-\d+$)");
  return RE2::PartialMatch(prefix.string(), step) ? fs::path() : only_checkpoint_in(directory_of(meta_graph));
}

fs::path meta_graph_beside(const fs::path& checkpoint) {
  fs::path prefix = checkpoint_prefix_of(checkpoint);
  const std::optional<V1ShardName> shard = parse_v1_shard_name(prefix.filename());
  if (shard && !has_index_file(prefix)) prefix.replace_filename(shard->prefix);
  return with_suffix(prefix, ".meta");
}

bool checkpoint_exists(const fs::path& prefix) {
  return has_index_file(prefix) || !v1_checkpoint_files(prefix).empty();
}

std::vector<fs::path> v1_checkpoint_files(const fs::path& prefix) {
  if (has_index_file(prefix)) return {};
  const std::optional<V1ShardName> given = parse_v1_shard_name(prefix.filename());
  std::error_code ignored;
  if (!given && fs::is_regular_file(prefix, ignored)) return {prefix};
  const V1ShardName wanted = given.value_or(V1ShardName{prefix.filename()});
  std::set<int> counts;
  for (const std::string& name : files_ending_in(directory_of(prefix), "")) {
    const std::optional<V1ShardName> shard = parse_v1_shard_name(name);
    if (shard && shard->prefix == wanted.prefix && (wanted.shards == 0 || shard->shards == wanted.shards))
      counts.insert(shard->shards);
  }
  if (counts.empty()) return {};
  if (counts.size() > 1) {
    throw Error(fmt::format("{} stands for two checkpoints, of {} and of {} shards", prefix.string(),
                            *counts.begin(), *counts.rbegin()),
                "name a shard of the one that is meant");
  }
  std::vector<fs::path> files(*counts.begin());
  for (size_t shard = 0; shard < files.size(); ++shard)
    files[shard] =
        prefix.parent_path() / fmt::format("{}-{:05}-of-{:05}", wanted.prefix, shard, files.size());
  return files;
}

bool is_table_file(const fs::path& file) {
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) return false;
  std::string end(table_magic.size(), '\0');
  std::ifstream(file, std::ios::binary)
      .seekg(-std::ssize(end), std::ios::end)
      .read(end.data(), std::ssize(end));
  return end == table_magic;
}

bool stays_inside(const fs::path& name) {
  const bool has_nul = name.native().find('\0') != std::string::npos;
  return !name.empty() && !has_nul && name.is_relative() && std::ranges::count(name, fs::path("..")) == 0;
}

}  // namespace graft
