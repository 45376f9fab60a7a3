#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "engine/graph/function.h"

// How nodes run functions: calls, conditionals and loops.

namespace graft {

/// The op's own kind, or `once` for a node whose op is a function.
Op::Call call_kind(const Node& node, const FunctionLibrary& library);
/// The input that is the first argument of the node's functions. The one before it chooses the branch.
inline size_t first_argument(const Node& node) {
  return node.op->call == Op::Call::if_ || node.op->call == Op::Call::case_ ? 1 : 0;
}
/// Of a node that calls one function once.
FunctionRef callee_of(const Node& call);
/// The branches of an If, else first, or of a Case.
std::vector<FunctionRef> branches_of(const Node& conditional);

/// A function to which a node hands its inputs.
struct Binding {
  const Function* function;
  /// Whether the function's results are the node's outputs, as all but those of a loop's condition are.
  bool gives_outputs;
};
/// Empty for a node that is no call, conditional or loop, and for one that does not fit its functions.
std::vector<Binding> bindings_of(const Graph& graph, NodeId id, const FunctionLibrary& library);

/// These functions and all that they may run, each after those that it calls. Fails on recursion.
std::vector<std::string> callees_first(const std::vector<std::string>& names, const FunctionLibrary& library);
/// The same for the functions that the graph calls.
std::vector<std::string> callees_first(const Graph& graph, const FunctionLibrary& library);
/// The same, but each before those that it calls. Recursion is no error, and leaves its order open.
std::vector<std::string> callers_first(const Graph& graph, const FunctionLibrary& library);
/// These functions and all that they may run.
std::set<std::string> with_callees(const std::vector<std::string>& names, const FunctionLibrary& library);
/// The same for the functions of the graph's nodes that are marked, by id.
std::set<std::string> functions_run_by(const Graph& graph, const std::vector<bool>& marks,
                                       const FunctionLibrary& library);
/// The functions of the library that the graph's own nodes name.
std::vector<std::string> direct_callees(const Graph& graph, const FunctionLibrary& library);

/// The control inputs that are data inputs too, where either end runs functions. `tf.saved_model.load` and
/// Grappler drop such an edge, though it orders effects that the data edge does not.
std::vector<NodeId> doubled_controls(const Graph& graph, NodeId id, const FunctionLibrary& library);

/// Whether a node of a generic function has an attribute whose value the call gives.
bool has_placeholders(const Node& node);
/// With the call's attributes in the place of such values. Fails if the call lacks one.
Node instantiated(Node node, const FunctionRef& call);

/// Gives each function that the node names the name that `new_name` returns. False if none changed.
bool rename_callees(Node& node, const FunctionLibrary& library,
                    const std::function<std::string(const std::string&)>& new_name);

/// `wanted`, or else `wanted_N` with an N for which `is_taken` is false.
std::string free_name(const std::string& wanted, const std::function<bool(const std::string&)>& is_taken);

}  // namespace graft
