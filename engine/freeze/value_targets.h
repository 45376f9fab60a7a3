#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/freeze/state.h"

// The names that a variable goes by, what a name in `--bind` or `--weights` stands for, and whether a value
// suits it.

namespace graft {

std::vector<NodeId> variable_nodes_of(const Graph& graph);
/// Equal for the nodes that are one variable.
std::string variable_identity(const Node& variable);
/// The names of a variable's node and of the variable itself, which for Keras is its path.
std::vector<std::string> variable_names(const Node& variable);
/// Its key in the checkpoint, if it has one, and for TensorFlow 2 also that key without its fixed ending.
std::vector<std::string> variable_keys(const Model& model, const Node& variable);

struct ValueTarget {
  /// Empty for the main graph.
  std::string function;
  Port port;
  auto operator<=>(const ValueTarget&) const = default;
};

/// Valid while nodes keep their names.
class ValueTargets {
 public:
  explicit ValueTargets(const Freezing& work);

  /// In this order: a node of the main graph, a variable's own name, its checkpoint key, and a node that is
  /// or was in a function, by its name or its end. Fails if the first of these that fits stands for several
  /// things. A variable goes by the first of its nodes.
  std::optional<ValueTarget> find(const std::string& name) const;
  /// The tensors that have this key among the inputs, in every signature that is kept.
  std::vector<std::string> inputs_keyed(const std::string& name) const;
  /// The parts of the partitioned variable that has this checkpoint key, each with its slice: "0,5:0,3".
  std::map<NodeId, std::string> parts_of(const std::string& name) const;
  /// Whether `name` is known without looking into calls, though it is no node's.
  bool is_alias(const std::string& name) const;
  /// "did you mean ...?", among the variables and the nodes that `suits` accepts. Empty if none is near.
  std::string nearest(const std::string& name, bool (*suits)(const Node&)) const;

  const Graph& graph_of(const ValueTarget& target) const;
  const Node& node_of(const ValueTarget& target) const { return graph_of(target).node(target.port.node); }
  bool is_variable(const ValueTarget& target) const;
  /// All the nodes that are this variable.
  const std::vector<NodeId>& aliases_of(NodeId variable) const { return aliases_.at(variable); }
  /// Whether an output, an initializer or a kept node depends on it.
  bool is_needed(const ValueTarget& target) const;
  std::vector<NodeId> variables() const;

 private:
  using VariablesByName = std::map<std::string, std::set<NodeId>>;

  std::optional<NodeId> find_variable(const std::string& name) const;
  std::optional<ValueTarget> find_in_calls(const TensorName& tensor) const;
  /// Those that are needed, whether their calls were inlined or stay.
  std::vector<ValueTarget> nodes_in_calls() const;
  /// "FUNCTION/node" for a node of a function.
  std::string whole_name(const ValueTarget& target) const;
  NodeId copy_in_use(NodeId variable) const;
  const std::vector<bool>& needed() const;

  const Freezing& work_;
  const Graph& graph_;
  /// By the first node of each variable; and that first node, by each of its nodes.
  std::map<NodeId, std::vector<NodeId>> aliases_;
  std::map<NodeId, NodeId> firsts_;
  VariablesByName by_name_;
  VariablesByName by_key_;
  /// On demand, since the entries may name nodes that only inlining will make.
  mutable std::vector<bool> needed_;
};

/// The value with the type and within the shape that it is wanted in, or an error that says why not. A
/// number changes its width where that costs no more than a float's last digits, but never its kind. With an
/// invalid `dtype`, any type will do.
Tensor fitted_value(const std::variant<std::string, Tensor>& value, DType dtype, const Shape& shape);

}  // namespace graft
