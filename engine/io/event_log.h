#pragma once

#include <filesystem>

#include "engine/graph/model.h"

namespace graft {

/// The file that `write_event_log` writes.
std::filesystem::path event_file_in(const std::filesystem::path& directory);

/// Adds an event file with the model's graph to a log directory for TensorBoard. The directory is made if
/// need be, and its other files stay.
void write_event_log(const Model& model, const std::filesystem::path& directory);

}  // namespace graft
