#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/graph/model.h"

// The ways in and out of files. load.h and save.h take a model in any format, by way of model/ and
// checkpoint/; the other files are side formats: NumPy, DOT and event logs. What is loaded has been
// validated, and what is saved appears whole or not at all.

namespace graft {

struct LoadOptions {
  /// Which meta graph of a SavedModel. By default `serve`, or the only one.
  std::optional<std::vector<std::string>> tags{};
  /// A checkpoint prefix or directory. By default the one beside a MetaGraph.
  std::filesystem::path checkpoint{};
  /// Text OpLists with the signatures of custom ops.
  std::vector<std::filesystem::path> op_defs{};
  /// Also the functions that nothing calls, of which a Keras export has hundreds.
  bool unused_functions = false;
  /// Called before the model's own list of ops teaches the process a custom op's signature.
  std::function<void()> before_teaching{};
};

/// Reads and validates a SavedModel, a MetaGraph or a GraphDef. The content decides the format.
Model load_model(const std::filesystem::path& path, const LoadOptions& options = {});

/// Teaches graft the signatures in a text OpList.
void load_op_defs(const std::filesystem::path& path);

}  // namespace graft
