#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/ops/op.h"

namespace graft {

/// The parts of a NodeDef that few nodes have.
struct NodeExtras {
  std::vector<std::string> original_node_names;
  std::vector<std::string> original_function_names;
  /// The fields that graft only carries, as a serialized NodeDef.
  std::string carried_fields;
  /// For an op without a signature inside a function: the "output:index" that each port stands for.
  std::vector<std::string> port_names;
};

/// A node apart from its edges. A graph never changes one in place, so they are shared freely.
struct Node {
  std::string name;
  const Op* op = nullptr;
  Attrs attrs{};
  std::string device{};
  std::shared_ptr<const NodeExtras> extras{};

  bool is(std::string_view op_name) const { return op->name == op_name; }
  /// The node's own value, else the op's default, else null.
  const AttrValue* find_attr(std::string_view attr_name) const;
  /// As `find_attr`, but fails instead of giving null.
  const AttrValue& attr(std::string_view attr_name) const;
};

Node make_node(std::string name, std::string_view op, Attrs attrs = {});
Node make_const(std::string name, Constant value);
Node make_identity(std::string name, DType dtype);
Node make_placeholder(std::string name, DType dtype, Shape shape);

/// Null unless the node is a Const.
const Constant* constant_of(const Node& node);

/// How many tensors one of the op's arguments stands for on this node.
int argument_length(const Node& node, const ArgDef& argument);
/// Nothing for an op without a signature.
std::optional<int> input_count(const Node& node);
std::optional<int> output_count(const Node& node);
/// Invalid when unknown. The reference mark is kept.
DType input_dtype(const Node& node, int slot);
DType output_dtype(const Node& node, int port);

/// Sets the attributes that follow from the inputs, such as T and N, where the node lacks them.
/// `input_types` has one entry per argument of the op, each with the types of its tensors; invalid
/// stands for unknown. Fails on types that the op does not take.
void infer_attrs(Node& node, const std::vector<std::vector<DType>>& input_types);

/// The functions that the node's attributes name.
std::vector<std::string> referenced_functions(const Node& node);

bool is_legal_node_name(std::string_view name);
/// With every character that TensorFlow forbids replaced or removed.
std::string legal_node_name(std::string_view name);

/// "conv" and "conv:0" are both {"conv", 0}.
struct TensorName {
  std::string node;
  int port = 0;
  bool operator==(const TensorName&) const = default;
};
TensorName parse_tensor_name(std::string_view text);
/// Without ":0".
std::string to_string(const TensorName& name);

}  // namespace graft
