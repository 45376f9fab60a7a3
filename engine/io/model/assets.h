#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "engine/graph/model.h"

namespace graft {

/// Where the asset lies, beside the file that holds the graph. It need not exist. Fails if its name or a
/// symbolic link leads out of the model's directory.
std::filesystem::path find_asset(const std::filesystem::path& graph_file, const std::string& filename);

/// The files under assets/ and assets.extra/ that a SavedModel of this model has, and where each is now.
/// Assets that do not exist are left out when `skip_missing`, and are an error otherwise.
std::map<std::filesystem::path, std::filesystem::path> asset_files(const Model& model, bool skip_missing);

}  // namespace graft
