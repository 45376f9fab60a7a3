#pragma once

#include <functional>
#include <span>
#include <string>

#include "engine/rewrite/expressions/value.h"
#include "engine/rewrite/workspace.h"
#include "engine/rules/rule.h"

namespace graft {

class Draft;

/// One call of a function from a rule.
struct RuleCall {
  Workspace& workspace;
  std::span<const Value> arguments;
  /// Null in a condition.
  Draft* draft = nullptr;

  const Value& operator[](size_t place) const { return arguments[place]; }
  Graph& graph() const { return workspace.graph(); }
  /// Each fails unless the argument is a node or a tensor of the graph.
  Port port(size_t place) const;
  NodeId node(size_t place) const { return port(place).node; }
};

struct RuleFunction {
  RuleFunctionSignature signature;
  std::function<Value(const RuleCall&)> call;
  /// Otherwise an unknown argument gives an unknown result, without a call.
  bool takes_unknown = false;
  /// Whether a call changes nothing, and gives the same again until the model changes. Rules then share
  /// results.
  bool is_repeatable = false;
};

/// Adds a function that rules loaded from now on may call, or replaces the one of that name.
void register_rule_function(RuleFunction function);
const RuleFunction& rule_function(const std::string& name);

/// A line of a table of functions. `usage` gives the name and the number of arguments: "len(list)", with
/// "..." after the last for any number more.
RuleFunction describe_function(std::string usage, std::string description,
                               std::function<Value(const RuleCall&)> call);

/// For a function whose name a pack may already have given to a custom op.
RuleFunction yielding_to_ops(RuleFunction function);

std::vector<RuleFunction> graph_functions();
std::vector<RuleFunction> value_functions();
std::vector<RuleFunction> action_functions();

}  // namespace graft
