#pragma once

#include <filesystem>
#include <vector>

#include "engine/graph/model.h"
#include "engine/io/checkpoint/checkpoint.h"
#include "engine/io/checkpoint/restore_plan.h"

namespace graft {

/// How TensorFlow 2 ends the key of a variable.
constexpr std::string_view variable_value_suffix = "/.ATTRIBUTES/VARIABLE_VALUE";
std::string without_value_suffix(std::string key);

/// What a variable declares of its values.
Shape declared_shape(const Node& variable);

/// A model's checkpoint, and where in it loading looked for each variable.
struct LoadedCheckpoint {
  std::shared_ptr<const Checkpoint> checkpoint;
  /// For every variable that the main graph had, by its node. The key is empty where there is none.
  std::map<std::string, Restoration> variables{};

  /// Reading it fails unless what is stored fits the variable.
  SavedTensor value(const std::shared_ptr<const Node>& variable, const Restoration& restoration) const;
};

/// How to give a value to a variable that has none.
std::string hint_for_missing_value(const Model& model, const std::string& variable);

/// Fills in the model's variables and tables from the checkpoint at `prefix`. With an empty prefix they are
/// listed all the same, and reading one fails with `absence` as the cause.
void attach_checkpoint(Model& model, const std::filesystem::path& prefix, const std::string& absence);

/// What a checkpoint must hold for the model's restore op to succeed.
std::vector<CheckpointItem> checkpoint_items(const Model& model);

}  // namespace graft
