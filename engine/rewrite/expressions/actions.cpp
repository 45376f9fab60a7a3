
#include "engine/base/hash.h"
#include "engine/freeze/steps/inlining.h"
#include "engine/notation/node_typing.h"
#include "engine/ops/traits.h"
#include "engine/rewrite/expressions/evaluator.h"
#include "engine/rewrite/expressions/vocabulary.h"
#include "engine/rewrite/firing/annotations.h"
#include "engine/rewrite/firing/control_edges.h"
#include "engine/rewrite/firing/refusal.h"
#include "engine/rewrite/firing/resolve_switch.h"

namespace graft {
namespace {

void bypass_node(const RuleCall& call) {
  const Graph& graph = call.graph();
  const NodeId id = call.node(0);
  const bool forwards = graph.node(id).op->forwards_inputs;
  if (!forwards && !graph.uses(id).empty()) {
    refuse(Refusal::Reason::in_use, "'{}' reads '{}'", graph.name(graph.uses(id).front().node),
           graph.name(id));
  }
  call.draft->target(id).tensors = forwards ? graph.input_ports(id) : std::vector<Port>();
}

void drop_listed_controls(const RuleCall& call) {
  std::vector<NodeId> controls;
  for (const Value& control : call[1].list())
    controls.push_back(RuleCall{call.workspace, std::span(&control, 1)}.node(0));
  drop_controls(*call.draft, call.node(0), std::move(controls));
}

void insert_after_tensor(const RuleCall& call) {
  const Port tensor = call.port(0);
  const Port inserted = call.draft->to_port(call[1], call.graph().dtype(tensor), "value");
  if (inserted == tensor) return;
  Draft::Target& target = call.draft->target(tensor.node);
  target.is_insertion = true;
  if (std::ssize(target.tensors) <= tensor.index) target.tensors.resize(tensor.index + 1);
  target.tensors[tensor.index] = inserted;
}

/// Whether `name` is what `wanted` becomes when it is taken.
bool is_suffixed(const std::string& name, const std::string& wanted) {
  const size_t stem = wanted.size() + 1;
  return name.size() > stem && name.starts_with(wanted + "_") &&
         name.find_first_not_of("0123456789", stem) == std::string::npos;
}

void rename_node(const RuleCall& call) {
  Graph& graph = call.graph();
  const NodeId id = call.node(0);
  const std::string old_name = graph.name(id);
  if (call[1].text() == old_name || (graph.find(call[1].text()) && is_suffixed(old_name, call[1].text())))
    return;
  check_unpinned(*call.draft, id);
  if (holds_state(*graph.node(id).op)) {
    refuse(Refusal::Reason::stateful, "'{}' holds state under its name", old_name);
  }
  if (!is_legal_node_name(call[1].text()))
    refuse(Refusal::Reason::invalid_node, "'{}' is no legal node name", call[1].text());
  const std::string name = graph.unique_name(call[1].text());
  call.draft->remember(id);
  graph.rename(id, name);
  redirect_colocation(call.workspace, old_name, name);
  call.draft->renamed.emplace_back(old_name, name);
  call.workspace.rename_digest ^= hash_bytes(old_name) ^ hash_bytes(name);
}

void edit_node(const RuleCall& call, const std::function<void(Node&)>& change) {
  const NodeId id = call.node(0);
  if (call.workspace.is_interface(id)) check_unpinned(*call.draft, id);
  Node node = call.graph().node(id);
  try {
    change(node);
    check_attrs_present(node);
  } catch (const Error& error) {
    refuse(Refusal::Reason::invalid_node, "cannot change '{}': {}", node.name,
           error.diagnostics().front().message);
  }
  call.draft->edit(id, std::move(node));
}

void set_node_attr(const RuleCall& call) {
  const std::string& name = call[1].text();
  edit_node(call, [&](Node& node) { set_attr_from(call.workspace, node, name, call[2]); });
}

void remove_node_attr(const RuleCall& call) {
  const std::string& name = call[1].text();
  edit_node(call, [&](Node& node) { node.attrs.erase(name); });
}

void set_node_device(const RuleCall& call) {
  const std::string& device = call[1].text();
  edit_node(call, [&](Node& node) { node.device = device; });
}

void strip_default_attrs(Node& node) {
  for (const AttrDef& definition : node.op->attrs) {
    const AttrValue* value = node.attrs.find(definition.name);
    if (value != nullptr && definition.default_value == *value) node.attrs.erase(definition.name);
  }
}

void add_default_attrs(Node& node) {
  for (const AttrDef& definition : node.op->attrs) {
    if (definition.default_value && node.attrs.find(definition.name) == nullptr) {
      node.attrs.set(definition.name, *definition.default_value);
    }
  }
}

void inline_node(const RuleCall& call) {
  const NodeId id = call.node(0);
  const Excerpt::Entry former = entry_of(call.graph(), id);
  // An output needs only its name, as when a conditional was the model's last node.
  const bool survives = call.workspace.pin(id) != nullptr && !call.workspace.is_fed(id);
  if (!survives) check_unpinned(*call.draft, id);
  call.draft->remember(id);
  if (!inline_call(call.graph(), id, call.workspace.model().functions, HeededMarks::call, survives)) return;
  for (const Port input : former.inputs) call.draft->released.push_back(input.node);
  if (!call.graph().find(former.node->name)) redirect_colocation(call.workspace, former.node->name, "");
  call.draft->is_restructured = call.draft->has_removed_nodes = true;
}

RuleFunction describe_action(std::string usage, std::string description,
                             std::function<void(const RuleCall&)> act) {
  RuleFunction action = describe_function(std::move(usage), std::move(description),
                                          [act = std::move(act)](const RuleCall& call) -> Value {
                                            if (call.draft == nullptr)
                                              fail("an action belongs in a replacement");
                                            act(call);
                                            return Value::None{};
                                          });
  action.signature.is_action = true;
  return action;
}

}  // namespace

std::vector<RuleFunction> action_functions() {
  return {
      describe_action("drop(n)", "Removes a node that nothing reads, and deletes its control edges.",
                      [](const RuleCall& call) { drop_node(*call.draft, call.node(0)); }),
      describe_action("bypass(n)",
                      "Removes a node that forwards its inputs, or that nothing reads; its consumers wait "
                      "for what it did.",
                      bypass_node),
      describe_action("drop_controls(n, nodes)", "Deletes the control edges from these nodes to `n`.",
                      drop_listed_controls),
      describe_action("insert_after(x, tensor)",
                      "Makes the consumers of `x` read the new tensor; `x` keeps its name.",
                      insert_after_tensor),
      describe_action("rename(n, name)", "Renames a node, with a suffix if the name is taken.", rename_node),
      describe_action("set_attr(n, name, value)", "Sets an attribute.", set_node_attr),
      describe_action("remove_attr(n, name)",
                      "Removes an attribute that has a default, or that the op does not declare.",
                      remove_node_attr),
      describe_action("set_device(n, device)", "Sets the device; `''` clears it.", set_node_device),
      describe_action("strip_defaults(n)", "Removes the attributes that have their default value.",
                      [](const RuleCall& call) { edit_node(call, strip_default_attrs); }),
      describe_action("add_defaults(n)", "Writes out the attributes that were left to their default.",
                      [](const RuleCall& call) { edit_node(call, add_default_attrs); }),
      describe_action("inline(n)", "Replaces a call by the called function's body.", inline_node),
      describe_action("resolve_switch(n)",
                      "Replaces a Switch on a constant by its live side, and removes the dead one.",
                      [](const RuleCall& call) { resolve_switch(*call.draft, call.node(0)); }),
  };
}

}  // namespace graft
