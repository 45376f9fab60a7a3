#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/graph/model.h"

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
};

/// Reads and validates a SavedModel, a MetaGraph or a GraphDef. The content decides the format.
Model load_model(const std::filesystem::path& path, const LoadOptions& options = {});

struct MetaGraphOutline {
  std::vector<std::string> tags;
  /// As stored, so with `__saved_model_init_op`, which `load_model` turns into an initializer.
  std::map<std::string, Signature> signatures;
};

/// Every meta graph in the file, without reading graphs or checkpoints. A GraphDef has none.
std::vector<MetaGraphOutline> list_meta_graphs(const std::filesystem::path& path);

/// Teaches graft the signatures in a text OpList.
void load_op_defs(const std::filesystem::path& path);

}  // namespace graft
