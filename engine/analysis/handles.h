#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/graph/model.h"

// Follows the handles of variables and tables, and references to them, to the nodes that use them.

namespace graft {

/// A node that declares a variable or a table.
bool holds_state(const Node& node);
/// Gives a variable or a table its whole value, as an initializer does.
bool overwrites_state(const Node& node);
/// RefIdentity, RefSwitch and their like.
bool forwards_reference(const Node& node);
/// Equal for the nodes that TensorFlow takes for one variable or table; empty if the node shares with none.
std::string shared_identity(const Node& node);
/// The nodes of the main graph that save or restore a checkpoint.
std::vector<NodeId> saver_nodes(const Model& model);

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

/// How a call, a conditional or a loop hands its inputs to one of its functions.
struct Binding {
  const Function* function;
  /// The input that is the function's first argument.
  size_t first_argument;
  /// Whether the function's results are the node's outputs.
  bool gives_outputs;
};
/// Empty for other nodes, and for one that does not fit its functions.
std::vector<Binding> bindings_of(const Graph& graph, NodeId id, const FunctionLibrary& library);

struct ModelHandles {
  explicit ModelHandles(const Model& model);

  HandleFlow main;
  std::map<std::string, HandleFlow> functions;
  /// The names of `functions`, each after those it calls.
  std::vector<std::string> order;
};

}  // namespace graft
