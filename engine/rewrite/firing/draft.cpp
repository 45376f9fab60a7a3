#include "engine/rewrite/firing/draft.h"

#include <algorithm>

#include "engine/base/text.h"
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

Draft::Draft(Workspace& workspace, const Rule& rule, const Match& match)
    : workspace(workspace),
      graph(workspace.graph()),
      rule(rule),
      match(match),
      first_new_(static_cast<NodeId>(graph.id_limit())),
      root_(graph.shared_node(match.root())) {}

NodeId Draft::add(Node node, std::span<const Port> inputs, std::string_view role) {
  for (const Port input : inputs) {
    if (output_count(graph.node(input.node)) == 0) fail("'{}' has no output", graph.name(input.node));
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
  const auto found = std::ranges::find(targets, id, &Target::node);
  return found != targets.end() ? *found : targets.emplace_back(Target{id});
}

void Draft::assign(Slot name, std::optional<int> port, const Value& value) {
  const Value& matched = match.bindings[name];
  if (!matched.port()) fail("only a node or a tensor can be replaced, not {}", matched.kind_name());
  const Port old = {matched.port()->node, port.value_or(matched.port()->index)};
  check_present(old.node);
  if (port && *port >= output_count(graph.node(old.node)).value_or(*port + 1)) {
    refuse(Refusal::Reason::invalid_node, "'{}' has no output {}", graph.name(old.node), *port);
  }
  const auto set = [&](int index, const Value& item) {
    const Port tensor = to_port(item, graph.dtype({old.node, index}), "value");
    if (tensor == Port{old.node, index}) return;
    if (matched.is<Port>() && workspace.constant_node(old)) return replace_constant(name, tensor);
    std::vector<Port>& tensors = target(old.node).tensors;
    if (std::ssize(tensors) <= index) tensors.resize(index + 1);
    tensors[index] = tensor;
  };
  const bool is_whole_node = matched.is<Value::NodeRef>() && !port;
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

void Draft::replace_constant(Slot name, Port replacement) {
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
  if (is_new(id) || std::ranges::count(edited, id, [](const auto& edit) { return edit.first; }) > 0) return;
  if (graph.node(id).op->flow != Flow::none) {
    refuse(Refusal::Reason::control_flow, "'{}' is part of a branch or a loop", graph.name(id));
  }
  std::vector<Shape> shapes(output_count(graph.node(id)).value_or(0));
  for (int port = 0; port < std::ssize(shapes); ++port) shapes[port] = shape_before_change({id, port});
  edited.emplace_back(id, std::move(shapes));
  remember(id);
}

Shape Draft::shape_before_change(Port port) {
  const TensorFacts& facts = workspace.shapes().facts(port);
  if (changes_meaning() && (facts.value.valid() || facts.elements)) is_revalued = true;
  return facts.shape;
}

void Draft::check_present(NodeId id) const {
  if (graph.contains(id)) return;
  const auto former = std::ranges::find(remembered, id, &Excerpt::Entry::id);
  refuse(Refusal::Reason::invalid_node, "the rule uses {}, which it also removes",
         former != remembered.end() ? fmt::format("'{}'", former->node->name) : "a node");
}

void Draft::remember(NodeId id) {
  if (std::ranges::count(remembered, id, &Excerpt::Entry::id) == 0) remembered.push_back(entry_of(graph, id));
}

std::vector<NodeId> Draft::new_nodes() const {
  std::vector<NodeId> ids;
  for (NodeId id = first_new_; id < graph.id_limit(); ++id) {
    if (graph.contains(id)) ids.push_back(id);
  }
  return ids;
}

bool Draft::is_matched(NodeId id) const { return std::ranges::count(match.nodes, id) > 0; }

bool Draft::is_named(NodeId id) const {
  for (size_t i = 0; i < match.nodes.size(); ++i) {
    if (match.nodes[i] == id && !match.pattern->nodes[i].ops.empty()) return true;
  }
  return false;
}

}  // namespace graft
