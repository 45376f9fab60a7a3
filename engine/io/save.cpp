#include "engine/io/save.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <set>
#include <variant>

#include "engine/base/atomic_directory.h"
#include "engine/base/atomic_file.h"
#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/file_endings.h"
#include "engine/base/hash.h"
#include "engine/base/input_watch.h"
#include "engine/base/signals.h"
#include "engine/base/standard_streams.h"
#include "engine/io/checkpoint/checkpoint_files.h"
#include "engine/io/checkpoint/saved_state.h"
#include "engine/io/model/assets.h"
#include "engine/io/model/graph_def.h"
#include "engine/io/model/meta_graph.h"
#include "engine/io/model_paths.h"
#include "engine/io/wire/text_proto.h"
#include "proto/saved_model.pb.h"

namespace graft {
namespace {

namespace fs = std::filesystem;

using ContentMaker = std::function<void(const ByteSink&)>;
/// Of one file: a message that is ready, or what makes the bytes as they are written.
using Content = std::variant<WireWriter, ContentMaker>;
using FileSink = std::function<void(const fs::path& name, const Content&)>;

Content graph_content(const Model& model, Format format) {
  if (format == Format::binary_graph) return encode_graph_def(model);
  return [&](const ByteSink& sink) {
    const std::string binary = encode_graph_def(model).flattened();
    print_graph_def(binary, sink);
  };
}

void emit_content(const Content& content, const ByteSink& sink) {
  const WireWriter* message = std::get_if<WireWriter>(&content);
  message != nullptr ? message->emit(sink) : std::get<ContentMaker>(content)(sink);
}

void write_content(const Content& content, AtomicFile& file) {
  if (std::holds_alternative<ContentMaker>(content))
    return emit_content(content, [&](std::string_view bytes) { file.write(bytes); });
  std::vector<std::string_view> pieces;
  emit_content(content, [&](std::string_view piece) { pieces.push_back(piece); });
  file.write_whole(pieces);
}

/// In the order that `source_digest` reads them.
void emit_saved_model(const Model& model, const FileSink& add_file) {
  const std::vector<CheckpointItem> items = checkpoint_items(model);
  const std::map<fs::path, fs::path> assets = asset_files(model, false);
  pb::SavedModel version;
  version.set_saved_model_schema_version(1);
  WireWriter saved_model;
  saved_model.append(version.SerializeAsString());
  saved_model.add(pb::SavedModel::kMetaGraphsFieldNumber, encode_meta_graph(model));
  check_message_size(saved_model.size());
  add_file("saved_model.pb", std::move(saved_model));
  if (model.saver) {
    const fs::path prefix = "variables/variables";
    std::string index;
    add_file(shard_path(prefix, 0, 1), [&](const ByteSink& sink) { index = write_checkpoint(items, sink); });
    add_file(with_suffix(prefix, ".index"), [&](const ByteSink& sink) { sink(index); });
  }
  for (const auto& asset : assets) {
    add_file(asset.first, [&](const ByteSink& sink) { sink(read_watched_file(asset.second).bytes); });
  }
}

/// A hard link costs no time or space, and a process that has the file open goes on writing to it.
void keep_foreign_file(const fs::directory_entry& entry, const fs::path& to) {
  if (entry.is_symlink()) return fs::copy_symlink(entry.path(), to);
  std::error_code no_link;
  fs::create_hard_link(entry.path(), to, no_link);
  if (no_link) fs::copy_file(entry.path(), to);
}

/// Whatever else people keep in a SavedModel's directory, such as notes, outlives the model, unless the
/// result has a file of that name.
void keep_foreign_entries(const fs::path& directory, const fs::path& draft) {
  if (!fs::exists(directory)) return;
  const std::set<fs::path> own = own_files_of_saved_model(directory);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(directory)) {
    check_not_interrupted();
    const fs::path name = entry.path().lexically_relative(directory);
    if (is_listed(name, own)) continue;
    const fs::path to = draft / name;
    if (!entry.is_symlink() && entry.is_directory()) {
      // The model's two folders come back only with what stays in them.
      if (name == "variables" || name == "assets") continue;
      fs::create_directories(to);
      fs::permissions(to, entry.status().permissions() | fs::perms::owner_all);
    } else if (!fs::exists(to) || (fs::is_directory(to) && !entry.is_symlink())) {
      // A file where the result has a folder makes this fail, which is better than losing it.
      fs::create_directories(to.parent_path());
      keep_foreign_file(entry, to);
    }
  }
}

void write_saved_model(const Model& model, const fs::path& path) {
  try {
    AtomicDirectory directory(path);
    emit_saved_model(model, [&](const fs::path& name, const Content& content) {
      fs::create_directories((directory.draft() / name).parent_path());
      AtomicFile file(directory.draft() / name, path / name);
      write_content(content, file);
      file.commit();
    });
    keep_foreign_entries(directory_place(path), directory.draft());
    directory.commit(durability_for(model, path, Format::saved_model));
  } catch (const fs::filesystem_error& error) {
    fail("cannot write {}: {}", path.string(), error.code().message());
  }
}

void check_directory_destination(const fs::path& path) {
  std::error_code ignored;
  if (is_standard_output(path)) {
    throw Error("a SavedModel is a directory, and cannot go to standard output", "use --format pb or pbtxt");
  }
  const fs::path place = directory_place(path);
  if (!fs::exists(place, ignored)) return;
  if (!fs::is_directory(place, ignored)) {
    throw Error(fmt::format("{} is a file, but a SavedModel is a directory", path.string()),
                "for a GraphDef, end the name in .pb or .pbtxt, or use --format");
  }
  if (!fs::is_empty(place, ignored) && saved_model_file_in(place).empty()) {
    throw Error(
        fmt::format("{} is a directory but not a SavedModel, so graft will not replace it", path.string()),
        "name a new directory");
  }
}

}  // namespace

Format parse_format(std::string_view name) {
  if (name == "pb") return Format::binary_graph;
  if (name == "pbtxt") return Format::text_graph;
  if (name == "saved_model") return Format::saved_model;
  fail("unknown format '{}': it is one of pb, pbtxt and saved_model", name);
}

Format format_of(const fs::path& path) {
  const std::string ending = lowercase_ending(path);
  if (ending == ".pb") return Format::binary_graph;
  return ending == ".pbtxt" || is_standard_output(path) ? Format::text_graph : Format::saved_model;
}

void check_destination(const fs::path& path, Format format) {
  if (path.empty()) fail("the output's path is empty");
  if (format == Format::saved_model) return check_directory_destination(path);
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) fail("cannot write {}: it is a directory", path.string());
  const bool is_stream =
      is_standard_output(path) || (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored));
  if (is_stream) return;
  if (path.filename() == "saved_model.pb" && fs::exists(path.parent_path() / "variables", ignored)) {
    throw Error(
        fmt::format("{} is part of a SavedModel, which a bare graph there would break", path.string()),
        "to replace the SavedModel, name its directory");
  }
  if (::access(path.has_parent_path() ? path.parent_path().c_str() : ".", W_OK) != 0) {
    fail("cannot write {}: {}", path.string(), std::strerror(errno));
  }
}

void save_model(const Model& model, const fs::path& path, Format format) {
  check_destination(path, format);
  if (format == Format::saved_model) return write_saved_model(model, path);
  AtomicFile file(path);
  write_content(graph_content(model, format), file);
  file.commit(durability_for(model, path, format));
}

std::string saved_digest(const Model& model, Format format) {
  Sha256 digest;
  const ByteSink sink = [&](std::string_view bytes) { digest.update(bytes); };
  if (format == Format::saved_model) {
    emit_saved_model(model,
                     [&](const fs::path& /*name*/, const Content& content) { emit_content(content, sink); });
  } else {
    emit_content(graph_content(model, format), sink);
  }
  return digest.hex();
}

std::string source_digest(const Model& model) {
  Sha256 digest;
  for (const fs::path& path : model.files) digest.update(read_repeatably(path).bytes);
  for (const auto& [name, path] : asset_files(model, true)) digest.update(read_file(path).bytes);
  return digest.hex();
}

}  // namespace graft
