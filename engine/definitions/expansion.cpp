#include "engine/definitions/expansion.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/limits.h"
#include "engine/base/vectors.h"
#include "engine/definitions/body.h"

namespace graft {
namespace {

void note_definition(const Definition* definition, std::set<std::string>& names) {
  if (definition == nullptr || !names.insert(definition->op.name).second) return;
  for (const Definition* used : definition->uses) note_definition(used, names);
}

void note_definitions(const Graph& graph, std::set<std::string>& names) {
  for (const NodeId id : graph.nodes()) note_definition(definition_of(*graph.node(id).op), names);
}

Node identity_of_outputs(const Node& node) {
  std::vector<DType> types(*output_count(node));
  for (int port = 0; port < std::ssize(types); ++port) types[port] = output_dtype(node, port);
  return types.size() == 1 ? make_identity(node.name, types[0])
                           : make_node(node.name, "IdentityN", {{"T", AttrValue::list_of(types)}});
}

/// With `is_gated`, every new node runs where and when the node would: after its control inputs, in its
/// loop, and only if all its inputs are live.
void splice_body(Graph& graph, NodeId id, const DefinitionBody& body, bool is_gated) {
  const Node node = graph.node(id);
  const auto name_for = [&](const std::string& part) { return graph.unique_name(node.name + "/" + part); };
  std::vector<Port> inputs = graph.input_ports(id);
  NodeId gate = no_node;
  if (is_gated) {
    const auto types = mapped(body.inputs, [&](NodeId input) { return body.graph.dtype({input}); });
    gate = inputs.empty()
               ? graph.add(make_node(name_for("inputs"), "NoOp"))
               : graph.add(make_node(name_for("inputs"), "IdentityN", {{"T", AttrValue::list_of(types)}}),
                           inputs);
    for (const NodeId control : std::vector(graph.control_inputs(id).begin(), graph.control_inputs(id).end()))
      graph.add_control(control, gate);
    for (int slot = 0; slot < std::ssize(inputs); ++slot) inputs[slot] = {gate, slot};
  }
  std::vector<Port> copies(body.graph.id_limit());
  for (size_t slot = 0; slot < inputs.size(); ++slot) copies[body.inputs[slot]] = inputs.at(slot);
  const auto copy_of = [&](Port port) {
    return Port{copies[port.node].node, copies[port.node].index + port.index};
  };
  for (const NodeId inner : body.graph.nodes()) {
    if (copies[inner].node != no_node) continue;
    Node copy = body.graph.node(inner);
    copy.name = name_for(copy.name);
    copies[inner] = {graph.add(std::move(copy), mapped(body.graph.inputs(inner), copy_of))};
    if (is_gated && body.graph.inputs(inner).empty()) graph.add_control(gate, copies[inner].node);
  }
  graph.update(id, identity_of_outputs(node));
  graph.set_inputs(id, mapped(body.outputs, copy_of));
}

void expand_graph(Graph& graph, const std::string& function, DefinitionExpansion& expansion) {
  const bool has_flow =
      std::ranges::any_of(graph.nodes(), [&](NodeId id) { return graph.node(id).op->flow != Flow::none; });
  // The nodes that this adds come last, so the loop goes on into the definitions that others use.
  for (NodeId id = 0; id < graph.id_limit(); ++id) {
    const Definition* definition = graph.contains(id) ? definition_of(*graph.node(id).op) : nullptr;
    if (definition == nullptr) continue;
    const auto first_added = static_cast<NodeId>(graph.id_limit());
    try {
      if (std::ssize(expansion.wholes) > limits::inlined_nodes)
        unsupported("there are too many nodes of {} to look inside each", definition->op.name);
      splice_body(graph, id, body_of(*definition, graph.node(id)),
                  has_flow || !graph.control_inputs(id).empty());
    } catch (const Unsupported& error) {
      expansion.gaps.insert(error.diagnostics().front().message);
    }
    const auto outer = expansion.wholes.find({function, id});
    const NodeId whole = outer != expansion.wholes.end() ? outer->second : id;
    for (NodeId added = first_added; added < graph.id_limit(); ++added)
      expansion.wholes[{function, added}] = whole;
  }
}

}  // namespace

DefinitionExpansion expand_definitions(Model& model) {
  DefinitionExpansion expansion;
  expand_graph(model.graph, "", expansion);
  for (auto& [name, function] : model.functions) expand_graph(function.body, name, expansion);
  return expansion;
}

std::set<std::string> definitions_in(const Model& model) {
  std::set<std::string> names;
  note_definitions(model.graph, names);
  for (const auto& [name, function] : model.functions) note_definitions(function.body, names);
  return names;
}

std::set<std::string> definitions_in(const Evidence& evidence) {
  std::set<std::string> names;
  for (const Excerpt* side : {&evidence.before, &evidence.after}) {
    for (const Excerpt::Entry& entry : side->nodes) note_definition(definition_of(*entry.node->op), names);
  }
  return names;
}

}  // namespace graft
