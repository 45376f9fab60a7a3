#pragma once

#include <map>
#include <optional>
#include <string>

#include "engine/graph/model.h"

namespace graft {

/// The keys that a model puts in its lookup tables: constants, asset files and checkpoints, read on demand.
class TableKeys {
 public:
  explicit TableKeys(const Model& model) : model_(model) {}

  /// Those of all tables, when it cannot be told what fills this one.
  Tensors of(const Node& table);
  Tensors all();

 private:
  const std::map<std::string, Tensors>& by_table();
  void collect(const Graph& graph);
  Tensor keys_in_file(const Graph& graph, NodeId initializer) const;

  const Model& model_;
  std::optional<std::map<std::string, Tensors>> by_table_;
};

}  // namespace graft
