#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "engine/base/error.h"
#include "engine/base/overwriting.h"
#include "engine/io/load.h"
#include "engine/io/save.h"

// Which files make up a model that is read or written.

namespace graft {

/// The entries of a SavedModel's directory that belong to the model.
const std::map<std::filesystem::path, FileAccesses::Content>& saved_model_entries();

void add_model_reads(FileAccesses& files, const Model& model, const LoadOptions& options);
/// As the flag -o.
void add_model_writes(FileAccesses& files, const std::filesystem::path& path, Format format);

/// A warning if `format_of` makes a SavedModel of a path that is named like a file.
std::optional<Diagnostic> misleading_model_ending(const std::filesystem::path& path);

}  // namespace graft
