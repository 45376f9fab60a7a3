#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/io/load.h"
#include "engine/io/save.h"

namespace graft {

/// Validates a model and writes it in another format. A GraphDef gets the graph's own fields, in their
/// order and their spelling. Returns, as sentences, what the format could not hold.
std::vector<std::string> convert_model(const std::filesystem::path& from, const LoadOptions& options,
                                       const std::filesystem::path& to, Format format);

}  // namespace graft
