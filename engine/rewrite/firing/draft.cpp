#include "engine/rewrite/firing/draft.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/clusters.h"
#include "engine/rewrite/expressions/new_nodes.h"
#include "engine/rewrite/firing/annotations.h"
#include "engine/rewrite/firing/refusal.h"

namespace graft {
namespace {

bool compute_alike(const Node& a, const Node& b) {
  if (!a.op->has_signature()) return a.attrs == b.attrs;
  return std::ranges::all_of(a.op->attrs, [&](const AttrDef& attr) {
    const AttrValue* first = a.find_attr(attr.name);
    const AttrValue* second = b.find_attr(attr.name);
    return first == second || (first != nullptr && second != nullptr && *first == *second);
  });
}

/// An op without a signature has as many outputs as its consumers show.
int ports_of(const Graph& graph, NodeId id) {
  if (const std::optional<int> count = output_count(graph.node(id))) return *count;
  int count = 1;
  for (const Use use : graph.uses(id)) count = std::max(count, graph.source(use).index + 1);
  return count;
}

}  // namespace

Excerpt::Entry entry_of(const Graph& graph, NodeId id) {
  const std::span<const ControlEdge> controls = graph.control_inputs(id);
  return {id, graph.shared_node(id), graph.input_ports(id), {controls.begin(), controls.end()}};
}

Draft::Draft(Workspace& workspace, const Rule& rule, std::span<const Match> matches)
    : workspace(workspace),
      graph(workspace.graph()),
      rule(rule),
      matches(matches),
      first_new_(static_cast<NodeId>(graph.id_limit())),
      root_(graph.shared_node(matches[0].root())) {
  for (const Match& match : matches) {
    for (size_t i = 0; i < match.nodes.size(); ++i) {
      matched.add({match.nodes[i], &match});
      matched.find(match.nodes[i])->is_named |= !match.pattern->nodes[i].ops.empty();
    }
  }
}

std::vector<Value> Draft::bindings() const {
  std::vector<Value> values = matches[0].bindings;
  for (const Slot name : matches[0].bound) {
    if (is_list(name))
      values[name] = mapped(matches, [&](const Match& match) { return match.bindings[name]; });
  }
  return values;
}

NodeId Draft::add(Node node, std::span<const Port> inputs, std::string_view role) {
  for (const Port input : inputs) {
    if (output_count(graph.node(input.node)) == 0) fail("'{}' has no output", graph.name(input.node));
    if (has_ended_statements_) reused_.add(input.node);
  }
  // Rules that keep rewriting their own nodes must not grow names without end.
  constexpr size_t longest_stem = 240;
  if (node.name.empty())
    node.name = fmt::format("{:.{}}/{}", root_->name, longest_stem, legal_node_name(role));
  node.name = graph.unique_name(legal_node_name(node.name));
  if (node.device.empty()) node.device = root_->device;
  return graph.add(joined_to_cluster(std::move(node), *root_), inputs);
}

Port Draft::to_port(const Value& value, DType like, std::string_view role) {
  if (const std::optional<Port> port = value.port()) return *port;
  return {add(make_const("", to_constant(value, like)), {}, role)};
}

Draft::Target& Draft::target(NodeId id) {
  targets.add({id});
  return *targets.find(id);
}

Value Draft::assign(Slot name, std::optional<int> port, const Value& value) {
  if (!is_list(name)) {
    assign_in(matches, name, port, value);
    return value;
  }
  Value::List items = items_for_matches(value);
  for (size_t i = 0; i < items.size(); ++i) assign_in(matches.subspan(i, 1), name, port, items[i]);
  return items;
}

Value::List Draft::items_for_matches(const Value& value) const {
  if (value.is_unknown()) refuse(Refusal::Reason::unknown_value, "the replacement's value is not known");
  Value::List items = value.is<Value::List>() ? value.list() : Value::List{value};
  if (const auto* node = value.get<Value::NodeRef>()) {
    items.resize(output_count(graph.node(node->id)).value_or(std::ssize(matches)));
    for (int index = 0; index < std::ssize(items); ++index) items[index] = Port{node->id, index};
  }
  if (items.size() != matches.size()) {
    refuse(Refusal::Reason::invalid_node, "the replacement gives {} for a group of {}",
           counted(std::ssize(items), "value"), matches.size());
  }
  return items;
}

void Draft::assign_in(std::span<const Match> among, Slot name, std::optional<int> port, const Value& value) {
  const Value& bound = among[0].bindings[name];
  if (!bound.port()) fail("only a node or a tensor can be replaced, not {}", bound.kind_name());
  const Port old = {bound.port()->node, port.value_or(bound.port()->index)};
  check_present(old.node);
  if (port && *port >= output_count(graph.node(old.node)).value_or(*port + 1)) {
    refuse(Refusal::Reason::invalid_node, "'{}' has no output {}", graph.name(old.node), *port);
  }
  const auto set = [&](int index, const Value& item) {
    const Port tensor = to_port(item, graph.dtype({old.node, index}), "value");
    if (tensor == Port{old.node, index}) return;
    if (bound.is<Port>() && workspace.constant_node(old)) {
      for (const Match& match : among) replace_constant(match, name, tensor);
      return;
    }
    std::vector<Port>& tensors = target(old.node).tensors;
    if (std::ssize(tensors) <= index) tensors.resize(index + 1);
    tensors[index] = tensor;
  };
  const bool is_whole_node = bound.is<Value::NodeRef>() && !port;
  const Value::List* items = value.get<Value::List>();
  if (is_whole_node && items != nullptr && !items->empty() && items->front().is_tensor()) {
    if (output_count(graph.node(old.node)).value_or(std::ssize(*items)) != std::ssize(*items)) {
      refuse(Refusal::Reason::invalid_node, "'{}' does not have {}", graph.name(old.node),
             counted(std::ssize(*items), "output"));
    }
    for (int index = 0; index < std::ssize(*items); ++index) set(index, (*items)[index]);
  } else if (is_whole_node && value.is<Value::NodeRef>()) {
    const NodeId source = value.port()->node;
    const int outputs = ports_of(graph, old.node);
    const int shared = std::min(outputs, output_count(graph.node(source)).value_or(outputs));
    // A node without outputs is replaced as a whole, by what stands at port 0.
    for (int index = 0; index < std::max(shared, outputs == 0 ? 1 : 0); ++index)
      set(index, Port{source, index});
    if (shared == 0 && outputs > 0)
      refuse(Refusal::Reason::invalid_node, "{} has no output", graph.node(source).op->name);
  } else {
    set(old.index, value);
  }
}

void Draft::replace_constant(const Match& match, Slot name, Port replacement) {
  for (const Match::Input& input : match.inputs) {
    if (input.pattern->slot != name) continue;
    // An action may have removed the node, or this input of it.
    if (!graph.contains(input.node) || input.slot >= graph.inputs(input.node).size()) continue;
    begin_changing_result(input.node);
    released.push_back(graph.input(input.node, input.slot).node);
    graph.set_input(input.node, input.slot, replacement);
  }
}

void Draft::edit(NodeId id, Node node) {
  const Node& present = graph.node(id);
  if (node.attrs == present.attrs && node.device == present.device) return;
  if (!compute_alike(present, node)) begin_changing_result(id);
  for (const std::string& name : colocation_names(node)) workspace.colocated_with(name).push_back(id);
  remember(id);
  graph.update(id, std::move(node));
}

void Draft::begin_changing_result(NodeId id) {
  if (is_new(id) || edited.contains(id)) return;
  if (graph.node(id).op->flow != Flow::none) {
    refuse(Refusal::Reason::control_flow, "'{}' is part of a branch or a loop", graph.name(id));
  }
  std::vector<Shape> shapes(output_count(graph.node(id)).value_or(0));
  for (int port = 0; port < std::ssize(shapes); ++port) shapes[port] = shape_before_change({id, port});
  edited.add({id, std::move(shapes)});
  remember(id);
}

Shape Draft::shape_before_change(Port port) {
  const TensorFacts& facts = workspace.shapes().facts(port);
  if (changes_meaning() && (facts.value.valid() || facts.elements)) is_revalued = true;
  return facts.shape;
}

void Draft::check_present(NodeId id) const {
  if (graph.contains(id)) return;
  const Excerpt::Entry* former = remembered.find(id);
  refuse(Refusal::Reason::invalid_node, "the rule uses {}, which it also removes",
         former != nullptr ? fmt::format("'{}'", former->node->name) : "a node");
}

void Draft::remember(NodeId id) {
  if (!remembered.contains(id)) remembered.add(entry_of(graph, id));
}

std::vector<NodeId> Draft::new_nodes() const {
  std::vector<NodeId> ids;
  for (NodeId id = first_new_; id < graph.id_limit(); ++id) {
    if (graph.contains(id)) ids.push_back(id);
  }
  return ids;
}

void Draft::remove_unused_locals() {
  has_ended_statements_ = true;
  for (const Target& target : targets) {
    for (const Port tensor : target.tensors) reused_.add(tensor.node);
  }
  const std::vector<NodeId> added = new_nodes();
  for (auto id = added.rbegin(); id != added.rend(); ++id) {
    if (!graph.has_consumers(*id) && !is_reused(*id)) {
      graph.remove(*id);
      continue;
    }
    for (const Port input : graph.inputs(*id)) reused_.add(input.node);
  }
}

}  // namespace graft
