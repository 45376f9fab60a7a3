#pragma once

#include <filesystem>
#include <optional>
#include <set>

#include "engine/base/atomic_file.h"
#include "engine/base/error.h"
#include "engine/base/overwriting.h"
#include "engine/io/load.h"
#include "engine/io/save.h"

// Which files make up a model that is read or written.

namespace graft {

/// The files of the SavedModel in a directory, relative to it: its graph, what describes the graph, its
/// checkpoint, and the assets that it lists. Anything else there is foreign, and outlives the model.
std::set<std::filesystem::path> own_files_of_saved_model(const std::filesystem::path& directory);

/// `synced` if saving there replaces a file that the model was read from.
Durability durability_for(const Model& model, const std::filesystem::path& path, Format format);

void add_model_reads(FileAccesses& files, const Model& model, const LoadOptions& options);
/// As the flag -o.
void add_model_writes(FileAccesses& files, const Model& model, const std::filesystem::path& path,
                      Format format);

/// A warning if `format_of` makes a SavedModel of a path that is named like a file.
std::optional<Diagnostic> misleading_model_ending(const std::filesystem::path& path);

}  // namespace graft
