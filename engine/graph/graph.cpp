#include "engine/graph/graph.h"

#include "engine/base/error.h"
#include "engine/base/hash.h"
#include "engine/base/text.h"
#include "engine/graph/searches.h"

namespace graft {

NodeId Graph::add(Node node, std::span<const Port> inputs) {
  return add(std::make_shared<const Node>(std::move(node)), inputs);
}

NodeId Graph::add(std::shared_ptr<const Node> node, std::span<const Port> inputs) {
  const auto id = static_cast<NodeId>(vertices_.size());
  vertices_.emplace_back();
  set_node(id, std::move(node));
  set_inputs(id, inputs);
  return id;
}

void Graph::remove(NodeId id) {
  Vertex& vertex = vertices_[id];
  resize_inputs(id, 0);
  while (!vertex.uses.empty()) set_input(vertex.uses.back().node, vertex.uses.back().slot, {});
  while (!vertex.control_inputs.empty()) remove_control(vertex.control_inputs.back(), id);
  while (!vertex.control_consumers.empty()) remove_control(id, vertex.control_consumers.back());
  set_node(id, nullptr);
  vertex = Vertex();
}

void Graph::update(NodeId id, Node node) { set_node(id, std::make_shared<const Node>(std::move(node))); }

void Graph::rename(NodeId id, std::string name) {
  if (name == node(id).name) return;
  Node renamed = node(id);
  renamed.name = std::move(name);
  update(id, std::move(renamed));
}

void Graph::set_attr(NodeId id, std::string_view name, AttrValue value) {
  const AttrValue* present = node(id).attrs.find(name);
  if (present != nullptr && *present == value) return;
  Node changed = node(id);
  changed.attrs.set(name, std::move(value));
  update(id, std::move(changed));
}

void Graph::set_node(NodeId id, std::shared_ptr<const Node> node) {
  std::shared_ptr<const Node>& held = vertices_[id].node;
  if (!held || !node || held->name != node->name) {
    if (node && find(node->name)) fail("two nodes are named '{}'", node->name);
    if (held) by_name_.erase(hash_bytes(held->name), id);
    if (node) by_name_.insert(hash_bytes(node->name), id);
  }
  log({.kind = Step::Kind::set_node, .id = id, .node = std::exchange(held, std::move(node))});
}

void Graph::set_input(NodeId id, size_t slot, Port source) {
  InputEdge& edge = vertices_[id].inputs[slot];
  if (Port(edge) == source) return;
  log({.kind = Step::Kind::set_input, .id = id, .slot = slot, .source = edge});
  if (edge.node != no_node) {
    std::vector<Use>& uses = vertices_[edge.node].uses;
    const Use moved = uses[edge.place] = uses.back();
    vertices_[moved.node].inputs[moved.slot].place = edge.place;
    uses.pop_back();
  }
  edge = {source};
  if (source.node == no_node) return;
  std::vector<Use>& uses = vertices_[source.node].uses;
  edge.place = static_cast<uint32_t>(uses.size());
  uses.push_back({id, static_cast<uint32_t>(slot)});
}

void Graph::resize_inputs(NodeId id, size_t count) {
  const size_t before = inputs(id).size();
  if (count == before) return;
  for (size_t slot = count; slot < before; ++slot) set_input(id, slot, {});
  log({.kind = Step::Kind::resize_inputs, .id = id, .slot = before});
  vertices_[id].inputs.resize(count);
}

void Graph::set_inputs(NodeId id, std::span<const Port> sources) {
  resize_inputs(id, sources.size());
  for (size_t slot = 0; slot < sources.size(); ++slot) set_input(id, slot, sources[slot]);
}

void Graph::redirect(Port from, Port to) {
  // Backwards, because removing a use moves the last one into its place.
  for (size_t i = uses(from.node).size(); i-- > 0;) {
    const Use use = uses(from.node)[i];
    if (source(use) == from) set_input(use.node, use.slot, to);
  }
}

std::optional<uint32_t> Graph::control_place(NodeId from, NodeId to) const {
  if (control_consumers(from).size() < control_inputs(to).size()) {
    for (const ControlEdge edge : control_consumers(from)) {
      if (edge.node == to) return edge.place;
    }
    return std::nullopt;
  }
  for (uint32_t place = 0; place < control_inputs(to).size(); ++place) {
    if (control_inputs(to)[place].node == from) return place;
  }
  return std::nullopt;
}

void Graph::add_control(NodeId from, NodeId to) {
  if (has_control(from, to)) return;
  log({.kind = Step::Kind::add_control, .id = to, .source = {from}});
  std::vector<ControlEdge>& outgoing = vertices_[from].control_consumers;
  std::vector<ControlEdge>& incoming = vertices_[to].control_inputs;
  outgoing.push_back({to, static_cast<uint32_t>(incoming.size())});
  incoming.push_back({from, static_cast<uint32_t>(outgoing.size() - 1)});
}

void Graph::remove_control(NodeId from, NodeId to) {
  const std::optional<uint32_t> in_place = control_place(from, to);
  if (!in_place) return;
  log({.kind = Step::Kind::remove_control, .id = to, .source = {from}});
  std::vector<ControlEdge>& outgoing = vertices_[from].control_consumers;
  std::vector<ControlEdge>& incoming = vertices_[to].control_inputs;
  const uint32_t out_place = incoming[*in_place].place;
  const ControlEdge moved_out = outgoing[out_place] = outgoing.back();
  vertices_[moved_out.node].control_inputs[moved_out.place].place = out_place;
  outgoing.pop_back();
  const ControlEdge moved_in = incoming[*in_place] = incoming.back();
  incoming.pop_back();
  if (moved_in.node != from) vertices_[moved_in.node].control_consumers[moved_in.place].place = *in_place;
}

void Graph::reserve(size_t nodes) {
  vertices_.reserve(nodes);
  by_name_.reserve(nodes);
}

std::vector<NodeId> Graph::nodes() const {
  std::vector<NodeId> ids;
  ids.reserve(size());
  for (NodeId id = 0; id < id_limit(); ++id) {
    if (contains(id)) ids.push_back(id);
  }
  return ids;
}

DType Graph::dtype(Port port) const {
  if (node(port.node).op->has_signature()) return output_dtype(node(port.node), port.index);
  for (const Use use : uses(port.node)) {
    const DType expected = source(use) == port ? input_dtype(node(use.node), use.slot) : DType::invalid;
    if (expected != DType::invalid) return expected;
  }
  return DType::invalid;
}

std::optional<NodeId> Graph::find(std::string_view name) const {
  return by_name_.find(hash_bytes(name), [&](NodeId id) { return node(id).name == name; });
}

NodeId Graph::node_named(std::string_view name) const {
  if (const std::optional<NodeId> id = find(name)) return *id;
  throw Error(fmt::format("no node is named '{}'", name), did_you_mean(name, node_names(*this), 3));
}

Port Graph::tensor_named(std::string_view name) const {
  const TensorName tensor = parse_tensor_name(name);
  const NodeId id = node_named(tensor.node);
  const std::optional<int> outputs = output_count(node(id));
  if (outputs && tensor.port >= *outputs) {
    fail("there is no tensor '{}:{}': that {} has {}", tensor.node, tensor.port, node(id).op->name,
         counted(*outputs, "output"));
  }
  return {id, tensor.port};
}

std::string Graph::unique_name(const std::string& wanted) {
  std::string name = wanted;
  while (find(name)) name = fmt::format("{}_{}", wanted, ++last_suffix_[wanted]);
  return name;
}

}  // namespace graft
