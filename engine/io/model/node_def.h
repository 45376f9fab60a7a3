#pragma once

#include <functional>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <unordered_map>

#include "engine/graph/graph.h"
#include "engine/io/wire/wire.h"
#include "proto/graph.pb.h"

namespace graft {

/// Appends the tensors that one input of a NodeDef stands for.
using InputResolver = std::function<void(std::string_view input, std::vector<Port>& ports)>;

/// Turns encoded NodeDefs into nodes. Large constants stay in the bytes, which `owner` keeps alive.
class NodeReader {
 public:
  explicit NodeReader(std::shared_ptr<const void> owner) : owner_(std::move(owner)) {}

  /// Adds the nodes in order, and then their edges.
  void read_into(Graph& graph, std::span<const WireField> node_defs, const InputResolver& resolve);
  /// What old nodes lacked and were given: "'TArgs' of _FusedConv2D".
  const std::set<std::string>& upgrades() const { return upgrades_; }

 private:
  Node read_node(const WireField& node_def);
  void read_attr(const WireField& entry, Attrs& attrs);
  Attrs::Entry decode_attr(const WireField& entry);
  std::optional<Tensor> shared_tensor(const WireField& value) const;

  std::shared_ptr<const void> owner_;
  std::set<std::string> upgrades_;
  /// By their bytes. A model repeats a few types, shapes and flags thousands of times.
  std::unordered_map<std::string_view, Attrs::Entry> known_attrs_;
  std::vector<WireField> attr_fields_;
  pb::AttrValue scratch_;
};

/// Encodes nodes as NodeDefs, without copying large constants.
class NodeWriter {
 public:
  /// `spell` gives the text of an input.
  NodeWriter(const Graph& graph, std::function<std::string(Port)> spell)
      : graph_(graph), spell_(std::move(spell)) {}

  /// `node` with the inputs that `id` has in the graph. Valid until the next call.
  const WireWriter& encode(const Node& node, NodeId id);

 private:
  void add_attr(const std::string& name, const AttrValue& value);

  const Graph& graph_;
  std::function<std::string(Port)> spell_;
  WireWriter node_def_;
  WireWriter entry_;
  pb::AttrValue scratch_;
};

}  // namespace graft
