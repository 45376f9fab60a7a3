#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/io/load.h"
#include "engine/io/save.h"

// What of a model's files does not reach the result. `rewrite` and `convert` both tell the user.

namespace graft {

/// What is remembered of a loaded model while it is rewritten.
struct Original {
  Original(const Model& model, const LoadOptions& options);

  Model::Kind kind;
  std::filesystem::path graph_file;
  std::optional<std::vector<std::string>> tags;
  std::map<std::string, Signature> signatures;
};

/// The parts of the graph's file that no result has: other meta graphs and the object graph.
std::vector<std::string> parts_never_written(const Original& original);

/// Whether saving there deletes the original's graph.
bool is_in_place(const Original& original, const std::filesystem::path& path, Format format);

/// As sentences: what saving `result` there destroys, leaves behind, or carries though it no longer fits.
/// It reads the original's files, so it must come before the saving.
std::vector<std::string> notes_on_saving(const Original& original, const Model& result,
                                         const std::filesystem::path& path, Format format);

}  // namespace graft
