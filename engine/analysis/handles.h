#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/graph/model.h"

// Follows the handles of variables and tables, and references to them, to the nodes that use them.

namespace graft {

/// One thing that a node does with a handle.
struct Access {
  enum class Kind {
    read,
    /// Sets the whole value, whatever it was.
    overwrite,
    update,
    /// The handle goes where it cannot be followed, or meets one that comes from there.
    escape,
  };
  Kind kind;
  /// For what happens inside a function, the call.
  NodeId node;
  /// The node that does it, and the function that it is in.
  std::shared_ptr<const Node> actor;
  std::string function{};
};

/// "'update' (AssignAdd)", and the function if there is one.
std::string describe_actor(const Access& access);

/// Handles that one tensor may stand for, and which therefore have one fate.
struct HandleGroup {
  std::vector<NodeId> holders{};
  std::vector<Access> accesses{};
};

/// The groups of one graph.
struct HandleFlow {
  std::vector<HandleGroup> groups;
  std::unordered_map<Port, size_t> group_of;
  /// The nodes that take or give a handle, in order.
  std::vector<NodeId> nodes;

  std::optional<size_t> find(Port port) const;
};

struct ModelHandles {
  explicit ModelHandles(const Model& model);

  HandleFlow main;
  std::map<std::string, HandleFlow> functions;
  /// The names of `functions`, each after those it calls.
  std::vector<std::string> order;
};

}  // namespace graft
