#pragma once

#include <set>
#include <string>
#include <vector>

#include "engine/graph/model.h"
#include "engine/graph/numbering.h"

namespace graft {

/// The nodes of the boundary's outputs, initializers and kept nodes.
std::set<std::string> root_names(const Boundary& boundary);

/// A graph as it looks once the names of its inner nodes are forgotten.
class NamelessGraph {
 public:
  NamelessGraph(const Graph& viewed, std::set<std::string> roots);

  bool is_named(NodeId id) const;
  /// Whether it makes no difference that the node is shared or copied.
  bool is_plain_constant(NodeId id) const;
  /// Both are ordered so that equal graphs give their counterparts in the same places.
  std::vector<NodeId> controls(NodeId id) const;
  std::vector<NodeId> dead_ends() const;

  const Graph& graph;

 private:
  std::vector<NodeId> ordered(std::vector<NodeId> ids) const;

  std::set<std::string> roots_;
  /// Blind to the values of constants, which need only be close.
  Numbering numbering_;
};

}  // namespace graft
