#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "engine/graph/model.h"

namespace graft {

/// A meta graph as the file states it. Its graph is not checked, and its checkpoint not opened.
struct MetaGraphOutline {
  std::vector<std::string> tags;
  /// With those that only name an initializer.
  std::map<std::string, Signature> signatures;
  /// Sorted: of the main graph and the functions that it calls outright, not as a branch or a loop.
  std::vector<std::string> ops;
};

/// Every meta graph. Fails on a model that is no SavedModel.
std::vector<MetaGraphOutline> outline_saved_model(const std::filesystem::path& path);
/// The same, but only the tags.
std::vector<std::vector<std::string>> saved_model_tag_sets(const std::filesystem::path& path);

}  // namespace graft
