#pragma once

#include <filesystem>
#include <vector>

#include "engine/graph/model.h"
#include "engine/io/checkpoint/checkpoint.h"

namespace graft {

/// Fills in the model's variables and tables from the checkpoint at `prefix`. With an empty prefix they are
/// listed all the same, and reading one fails with `absence` as the cause.
void attach_checkpoint(Model& model, const std::filesystem::path& prefix, const std::string& absence);

/// What a checkpoint must hold for the model's restore op to succeed.
std::vector<CheckpointItem> checkpoint_items(const Model& model);

}  // namespace graft
