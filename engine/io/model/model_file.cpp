#include "engine/io/model/model_file.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <mutex>

#include "engine/base/error_context.h"
#include "engine/base/file.h"
#include "engine/base/input_watch.h"
#include "engine/base/text.h"
#include "engine/io/checkpoint/checkpoint_files.h"
#include "engine/io/wire/foreign_formats.h"
#include "engine/io/wire/text_proto.h"
#include "engine/io/wire/wire.h"
#include "proto/saved_model.pb.h"

namespace graft {
namespace {

namespace fs = std::filesystem;

/// TensorFlow Serving takes the highest.
fs::path newest_version_in(const fs::path& directory) {
  std::map<std::pair<size_t, std::string>, fs::path> versions;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    std::string digits = entry.path().filename();
    if (digits.find_first_not_of("0123456789") != std::string::npos || !entry.is_directory()) continue;
    digits.erase(0, digits.find_first_not_of('0'));
    versions[{digits.size(), digits}] = entry.path();
  }
  return versions.empty() ? fs::path() : versions.rbegin()->second;
}

fs::path meta_graph_in(const fs::path& directory) {
  const fs::path latest = latest_checkpoint_in(directory);
  if (!latest.empty() && fs::exists(meta_graph_beside(latest))) return meta_graph_beside(latest);
  const std::vector<std::string> names = files_ending_in(directory, ".meta");
  if (names.size() > 1) fail("name one of its meta graphs: {}", list_some(names));
  if (names.size() == 1) return directory / names[0];
  const std::vector<std::string> graphs = files_ending_in(directory, ".pb");
  throw Error("this directory is no SavedModel: it holds no saved_model.pb, numbered version or .meta file",
              graphs.empty() ? "" : fmt::format("did you mean {}?", (directory / graphs[0]).string()));
}

fs::path model_file_in(const fs::path& directory) {
  for (const fs::path& candidate : {directory, newest_version_in(directory)}) {
    if (candidate.empty()) continue;
    if (fs::path file = saved_model_file_in(candidate); !file.empty()) return file;
    if (fs::exists(candidate / "saved_model.cpb")) refuse_chunked_saved_model();
    if (candidate != directory && files_ending_in(directory, ".meta").empty()) {
      fail("its newest version, {}, holds no saved_model.pb", candidate.filename().string());
    }
  }
  return meta_graph_in(directory);
}

fs::path find_model_file(const fs::path& path) {
  if (path == "-") return path;
  if (fs::is_directory(path)) return model_file_in(path);
  fs::path meta_graph = meta_graph_beside(path);
  const bool names_checkpoint =
      !fs::exists(path) || checkpoint_prefix_of(path) != path || is_table_file(path);
  if (names_checkpoint && fs::exists(meta_graph)) return meta_graph;
  if (names_checkpoint && checkpoint_exists(checkpoint_prefix_of(path))) {
    throw Error("this checkpoint holds values but no graph, and no .meta file is beside it",
                "give the graph as MODEL, and this as --checkpoint");
  }
  return path;
}

bool is_text(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return true;
  return std::ranges::none_of(bytes.substr(0, 4096),
                              [](unsigned char byte) { return byte < ' ' && std::isspace(byte) == 0; });
}

/// A MetaInfoDef also has strings as its first two fields, but the second is never a word.
bool is_node_def(const std::optional<WireField>& message) {
  const std::optional<WireField> op = message ? message->find(pb::NodeDef::kOpFieldNumber) : std::nullopt;
  return op && !op->bytes.empty() && is_text(op->bytes) && !op->bytes.starts_with('\n');
}

Model::Kind kind_of_binary(const WireField& file) {
  const WireField first = *WireFields(file);
  if (first.number == 1 && first.type == WireField::Type::varint) return Model::Kind::saved_model;
  if (first.is(1) && is_node_def(first)) return Model::Kind::graph_def;
  const std::optional<WireField> second = file.find(2);
  if (!second) return Model::Kind::graph_def;
  if (is_node_def(second->find(1))) return Model::Kind::meta_graph;
  const std::optional<WireField> inner = second->find(2);
  return inner && is_node_def(inner->find(1)) ? Model::Kind::saved_model : Model::Kind::graph_def;
}

void parse_text_model(ModelFile& file) {
  std::string_view text = file.content.bytes;
  const bool has_mark = static_cast<uint8_t>(text[0]) >= 0xEF;
  const std::string decoded = has_mark ? decode_text(text) : "";
  if (has_mark) text = decoded;
  const std::string field(first_field_name(text));
  pb::GraphDef graph_def;
  pb::MetaGraphDef meta_graph;
  pb::SavedModel saved_model;
  google::protobuf::Message* message = &graph_def;
  if (pb::MetaGraphDef::descriptor()->FindFieldByName(field) != nullptr) {
    file.kind = Model::Kind::meta_graph;
    message = &meta_graph;
  } else if (pb::SavedModel::descriptor()->FindFieldByName(field) != nullptr) {
    file.kind = Model::Kind::saved_model;
    message = &saved_model;
  } else if (field == "model_checkpoint_path") {
    throw Error("this file only lists checkpoints", "give its directory, or a .meta file");
  }
  const auto binary = std::make_shared<const std::string>(binary_from_text(text, *message));
  file.content = {binary, *binary};
}

void identify(ModelFile& file) {
  const std::string_view bytes = file.content.bytes;
  if (bytes.empty()) fail("the file is empty");
  refuse_foreign_format(bytes);
  if (has_table_footer(bytes)) fail("this is a checkpoint or its index, not a graph");
  if (is_text(bytes)) {
    parse_text_model(file);
  } else if (bytes.size() > 3 && std::isalpha(static_cast<uint8_t>(bytes[0])) != 0 && bytes[1] == 0 &&
             bytes[3] == 0) {
    throw Error("this looks like UTF-16 without a byte order mark", "save it as UTF-8");
  } else {
    file.kind = kind_of_binary({bytes});
  }
}

}  // namespace

ModelFile open_model_file(const fs::path& path) {
  ModelFile file{.path = path, .kind = Model::Kind::graph_def, .content = {}};
  try {
    file.path = find_model_file(path);
  } catch (const Error& error) {
    throw error.within(path.string());
  } catch (const fs::filesystem_error& error) {
    fail("cannot read {}: {}", path.string(), error.code().message());
  }
  file.content = read_repeatably(file.path);
  in_context(display_name(file.path), [&] { identify(file); });
  return file;
}

FileContent read_repeatably(const fs::path& path) {
  std::error_code ignored;
  if (path != "-" && !fs::is_fifo(path, ignored)) return read_watched_file(path);
  static std::mutex mutex;
  static std::map<fs::path, FileContent> streams;
  const std::lock_guard lock(mutex);
  if (!streams.contains(path)) streams.emplace(path, read_file(path));
  return streams.at(path);
}

std::string display_name(const fs::path& path) { return path == "-" ? "standard input" : path.string(); }

fs::path saved_model_file_in(const fs::path& directory) {
  std::error_code ignored;
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    if (fs::is_regular_file(directory / name, ignored)) return directory / name;
  }
  return {};
}

}  // namespace graft
