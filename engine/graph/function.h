#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/graph/graph.h"

namespace graft {

/// A library function, with its interface as nodes of its body.
struct Function {
  std::string name;
  Graph body{};
  /// `_Arg` nodes, named as the arguments. Besides T and index, they carry the argument's own attributes.
  std::vector<NodeId> arguments{};
  /// `_Retval` nodes, each with one input.
  std::vector<NodeId> results{};
  std::vector<std::string> result_names{};
  /// A node whose control inputs must run in every call.
  NodeId control_sink = no_node;
  Attrs attrs{};
  bool stateful = false;
  /// The fields that graft only carries, as a serialized FunctionDef.
  std::string carried_fields{};
  /// The function that the library gives as its gradient, if any.
  std::string gradient{};

  /// With no arguments or results yet, and a control sink.
  static Function named(std::string name);
  NodeId add_argument(std::string argument_name, DType dtype);
  NodeId add_result(std::string result_name, DType dtype, Port source);
  /// Whether the node stands for part of the interface, and so is no node of the stored function.
  bool is_interface(NodeId id) const;
  /// Of the stored function.
  size_t node_count() const { return body.size() - arguments.size() - results.size() - 1; }
};

using FunctionLibrary = std::map<std::string, Function, std::less<>>;

/// The functions that a node may run: those its attributes name, or the one that is its op.
std::vector<std::string> called_functions(const Node& node, const FunctionLibrary& library);

}  // namespace graft
