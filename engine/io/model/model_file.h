#pragma once

#include <filesystem>

#include "engine/base/file.h"
#include "engine/graph/model.h"

// GraphDef, MetaGraph and SavedModel, to and from Model: a reader and a writer for each message, from the
// file down to the NodeDef. Fields that graft does not use are carried, and the same model is always written
// as the same bytes.

namespace graft {

/// The file that holds a model's graph, in binary form whatever form it has on disk.
struct ModelFile {
  std::filesystem::path path;
  Model::Kind kind;
  FileContent content;
};

/// Takes a file, a SavedModel directory, a directory of numbered versions, or a checkpoint's prefix, index
/// or directory.
ModelFile open_model_file(const std::filesystem::path& path);

/// As `read_file`, but a stream such as standard input gives the same bytes every time.
FileContent read_repeatably(const std::filesystem::path& path);

/// The path as messages give it.
std::string display_name(const std::filesystem::path& path);

/// saved_model.pb or saved_model.pbtxt; empty when the directory has neither.
std::filesystem::path saved_model_file_in(const std::filesystem::path& directory);

}  // namespace graft
