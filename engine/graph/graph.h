#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/base/id_table.h"
#include "engine/graph/node.h"

namespace graft {

/// Dense, never reused, and the same in a copy of the graph, so tables can be indexed by it.
using NodeId = uint32_t;
constexpr NodeId no_node = UINT32_MAX;

/// A tensor: one output of a node.
struct Port {
  NodeId node = no_node;
  int index = 0;
  auto operator<=>(const Port&) const = default;
};

/// A place where a tensor is read: one input of a node.
struct Use {
  NodeId node;
  uint32_t slot;
};

/// Each end of an edge knows the other's place, so that removing it never scans a fan-out.
struct InputEdge : Port {
  uint32_t place = 0;
};
struct ControlEdge {
  NodeId node;
  uint32_t place;
  operator NodeId() const { return node; }
};

/// What a committed edit did. A node that it both added and removed is in no list.
struct Changes {
  struct Former {
    NodeId id;
    std::shared_ptr<const Node> node;
  };
  std::vector<NodeId> added;
  std::vector<Former> removed;
  /// Nodes whose name, op, attributes or device changed, as they were.
  std::vector<Former> updated;
  /// Other nodes whose data or control inputs changed.
  std::vector<NodeId> rewired;
  /// Nodes that lost a consumer.
  std::vector<NodeId> relieved;

  bool empty() const { return added.empty() && removed.empty() && updated.empty() && rewired.empty(); }
};

/// A dataflow graph with data and control edges. boost_graph.h makes it a Boost.Graph
/// BidirectionalGraph. Spans and references are valid until the next change.
class Graph {
 public:
  /// Fails if the name is taken. An input may be left as `Port{}` and set later.
  NodeId add(Node node, std::span<const Port> inputs = {});
  NodeId add(std::shared_ptr<const Node> node, std::span<const Port> inputs = {});
  NodeId add(Node node, std::initializer_list<Port> inputs) {
    return add(std::move(node), std::span(inputs));
  }
  /// Takes its control edges with it. Inputs that still read the node are left as `Port{}`.
  void remove(NodeId id);
  /// Gives the node another name, op, attributes or device; its edges stay.
  void update(NodeId id, Node node);
  void rename(NodeId id, std::string name);
  void set_attr(NodeId id, std::string_view name, AttrValue value);

  void set_input(NodeId id, size_t slot, Port source);
  void set_inputs(NodeId id, std::span<const Port> sources);
  /// Makes every reader of `from` read `to`.
  void redirect(Port from, Port to);
  /// Each does nothing if the edge is already as asked.
  void add_control(NodeId from, NodeId to);
  void remove_control(NodeId from, NodeId to);
  void reserve(size_t nodes);

  size_t size() const { return by_name_.size(); }
  /// One more than the largest id there has been.
  size_t id_limit() const { return vertices_.size(); }
  bool contains(NodeId id) const { return id < vertices_.size() && vertices_[id].node != nullptr; }
  /// In the order they were added.
  std::vector<NodeId> nodes() const;

  const Node& node(NodeId id) const { return *vertices_[id].node; }
  const std::shared_ptr<const Node>& shared_node(NodeId id) const { return vertices_[id].node; }
  const std::string& name(NodeId id) const { return node(id).name; }
  /// "conv" or "split:1".
  std::string name(Port port) const { return to_string(TensorName{name(port.node), port.index}); }
  /// Invalid when unknown. An op without a signature has the type that a consumer expects of it.
  DType dtype(Port port) const;

  std::span<const InputEdge> inputs(NodeId id) const { return vertices_[id].inputs; }
  std::vector<Port> input_ports(NodeId id) const { return {inputs(id).begin(), inputs(id).end()}; }
  Port input(NodeId id, size_t slot) const { return vertices_[id].inputs[slot]; }
  /// The tensor that is read there.
  Port source(Use use) const { return input(use.node, use.slot); }
  /// Of all the node's outputs, in no meaningful order.
  std::span<const Use> uses(NodeId id) const { return vertices_[id].uses; }
  std::span<const ControlEdge> control_inputs(NodeId id) const { return vertices_[id].control_inputs; }
  std::span<const ControlEdge> control_consumers(NodeId id) const { return vertices_[id].control_consumers; }
  bool has_control(NodeId from, NodeId to) const { return control_place(from, to).has_value(); }
  bool has_consumers(NodeId id) const { return !uses(id).empty() || !control_consumers(id).empty(); }

  std::optional<NodeId> find(std::string_view name) const;
  /// Each fails, with the nearest names, when there is no such node or port.
  NodeId node_named(std::string_view name) const;
  Port tensor_named(std::string_view name) const;
  /// `wanted`, or else `wanted_N` with an N that is free.
  std::string unique_name(const std::string& wanted);

  /// Groups changes: unless committed, they are all undone. Edits do not nest.
  class Edit {
   public:
    explicit Edit(Graph& graph);
    ~Edit();
    Edit(const Edit&) = delete;
    Edit& operator=(const Edit&) = delete;
    Changes commit();

   private:
    Graph& graph_;
  };

 private:
  struct Vertex {
    std::shared_ptr<const Node> node;
    std::vector<InputEdge> inputs;
    std::vector<Use> uses;
    std::vector<ControlEdge> control_inputs;
    std::vector<ControlEdge> control_consumers;
  };

  /// One step of an open edit, with what it takes to undo it.
  struct Step {
    enum class Kind { set_node, resize_inputs, set_input, add_control, remove_control };
    Kind kind;
    NodeId id;
    size_t slot = 0;
    Port source{};
    std::shared_ptr<const Node> node{};
  };

  void set_node(NodeId id, std::shared_ptr<const Node> node);
  void resize_inputs(NodeId id, size_t count);
  /// The edge's index among the control inputs of `to`.
  std::optional<uint32_t> control_place(NodeId from, NodeId to) const;
  void log(Step step);
  void undo(const Step& step);

  std::vector<Vertex> vertices_;
  IdTable by_name_;
  std::unordered_map<std::string, int> last_suffix_;
  std::vector<Step> steps_;
  bool editing_ = false;
};

}  // namespace graft

template <>
struct std::hash<graft::Port> {
  size_t operator()(const graft::Port& port) const { return (size_t{port.node} << 8) + port.index; }
};
