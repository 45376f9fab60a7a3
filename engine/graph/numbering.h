#pragma once

#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "engine/graph/graph.h"

// Whether two nodes are the same computation. Value numbering gives each tensor a hash of its op and of its
// inputs' numbers, so that equal computations get equal numbers, in one graph or in two.

namespace graft {

/// What must agree, from most to least. Names never count, nor does an attribute that has its default.
enum class Likeness {
  /// The op, the device, the attributes, the control inputs, and the inputs in their order.
  written,
  /// Either node could do the other's job: recorded shapes and the order of commutative operands may differ.
  interchangeable,
  /// They give the same values: nor do devices, control inputs, Identities or attributes like `_class` count.
  value,
};

/// Whether the node's two inputs could change places. Add also joins strings, and then they cannot.
bool commutes(const Node& node, size_t inputs);

/// Of what the node does, apart from its inputs.
uint64_t operation_hash(const Node& node, Likeness likeness);
using SameAttr = std::function<bool(const AttrValue&, const AttrValue&)>;
bool same_operation(const Node& a, const Node& b, Likeness likeness, const SameAttr& same = std::equal_to());

/// Whether two nodes of one graph are interchangeable and read the very same tensors; and a hash that is
/// then equal.
bool are_duplicates(const Graph& graph, NodeId a, NodeId b);
uint64_t duplicate_hash(const Graph& graph, NodeId id);

class Numbering {
 public:
  /// In the place of `operation_hash`, to tell apart what it cannot: two Placeholders, or two random draws.
  using Operation = std::function<uint64_t(NodeId)>;
  /// May give the numbers of a node's outputs, from those of the nodes before it, for a reason that the
  /// caller knows. It gives none for any other node.
  using Known = std::function<std::vector<uint64_t>(NodeId, const Numbering&)>;

  explicit Numbering(Likeness likeness) : likeness_(likeness) {}
  /// Of every node.
  Numbering(const Graph& graph, Likeness likeness, const Operation& operation, const Known& known = {});

  /// Numbers a node, or numbers it anew. An input whose node has no number is equal only to itself.
  void add(NodeId id, const Node& node, uint64_t operation, std::span<const Port> inputs,
           std::span<const NodeId> controls = {});
  uint64_t of(Port port) const;

 private:
  struct Entry {
    uint64_t number = 0;
    /// By port, for a node that only hands on its inputs.
    std::vector<uint64_t> forwarded{};
  };

  Likeness likeness_;
  std::unordered_map<NodeId, Entry> entries_;
};

}  // namespace graft
