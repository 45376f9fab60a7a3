#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/graph/model.h"

namespace graft {

/// Where the asset lies, beside the file that holds the graph. It need not exist. Fails if its name or a
/// symbolic link leads out of the model's directory.
std::filesystem::path find_asset(const std::filesystem::path& graph_file, const std::string& filename);

/// The files that the model's graph reads, by their names in a SavedModel, and where each is now. Assets that
/// do not exist are left out when `skip_missing`, and are otherwise an error if the graph may open them.
std::map<std::filesystem::path, std::filesystem::path> used_asset_files(const Model& model,
                                                                        bool skip_missing);
/// Those, and the files that a SavedModel hands on to another: assets.extra/, and all under assets/ that its
/// graph does not list.
std::map<std::filesystem::path, std::filesystem::path> asset_files(const Model& model, bool skip_missing);

/// All but directories under assets/ and assets.extra/ of a SavedModel, sorted, as in "assets/words.txt".
std::vector<std::filesystem::path> asset_names_in(const std::filesystem::path& directory);
/// The assets of all meta graphs in a file, named in the same way. None if the file is no readable model.
std::set<std::filesystem::path> listed_assets(const std::filesystem::path& graph_file);
/// Whether the name is one of these, or lies under one.
bool is_listed(const std::filesystem::path& name, const std::set<std::filesystem::path>& listed);

}  // namespace graft
