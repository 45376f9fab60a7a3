#include "engine/rewrite/expressions/new_nodes.h"

#include <algorithm>

#include "engine/base/vectors.h"
#include "engine/notation/node_typing.h"
#include "engine/ops/defined_ops.h"
#include "engine/rewrite/expressions/float16_range.h"
#include "engine/rewrite/firing/draft.h"
#include "engine/rewrite/firing/refusal.h"

namespace graft {
namespace {

struct WrittenInputs {
  std::vector<const Value*> values;
  /// As `group_inputs` takes them.
  std::vector<int> sizes;
};

WrittenInputs flatten_inputs(const Op& op, std::span<const Value> inputs) {
  WrittenInputs written;
  for (size_t place = 0; place < inputs.size(); ++place) {
    const Value::List* items = inputs[place].get<Value::List>();
    const bool is_group =
        items != nullptr && (op.has_signature() ? takes_list_at(op, place, inputs.size())
                                                : std::ranges::any_of(*items, &Value::is_tensor));
    written.sizes.push_back(is_group ? static_cast<int>(items->size()) : single_input);
    for (const Value& item : is_group ? std::span(*items) : inputs.subspan(place, 1))
      written.values.push_back(&item);
  }
  return written;
}

InputType type_of_input(const Graph& graph, const Value& value) {
  if (const std::optional<Port> port = value.port()) return {graph.dtype(*port)};
  if (const Tensor* tensor = value.get<Tensor>()) return {tensor->dtype()};
  return {own_type(to_bare_tensor(value)), true};
}

bool may_evaluate(const Node& node) {
  return node.op->effect == Effect::none && node.op->flow == Flow::none && !node.op->outputs.empty() &&
         node.attrs.find(no_fold_attr) == nullptr && find_kernel(*node.op) != nullptr &&
         !is_defined(*node.op);
}

bool fit_in_constants(const Tensors& tensors) {
  return std::ranges::all_of(tensors, [](const Tensor& tensor) {
    return tensor.dtype() == DType::string || element_size(tensor.dtype()) > 0;
  });
}

std::optional<Value> evaluated(Workspace& workspace, const Draft* draft, const Node& node,
                               std::span<const Value> inputs) {
  const auto is_constant = [&](const Value& input) {
    return !input.port() || workspace.constant_node(*input.port());
  };
  if (!may_evaluate(node) || !std::ranges::all_of(inputs, is_constant)) return std::nullopt;
  if (node.op->has(Op::Trait::seeded) && draft != nullptr && workspace.is_compiled(draft->root()))
    return std::nullopt;
  try {
    Tensors values;
    for (const Value& input : inputs) values.push_back(constant_value(workspace, input));
    const Tensors outputs = evaluate(node, values);
    if (!fit_in_constants(outputs)) return std::nullopt;
    // The graph never computed this constant, so the range of its type may be too narrow for it.
    if (draft != nullptr && draft->rule.rewriter->numerics <= Numerics::rounding &&
        leaves_float16_range(node, values, outputs[0]))
      refuse(Refusal::Reason::not_evaluated, "the {} of constants would leave the range of float16",
             node.op->name);
    return outputs.size() == 1 ? Value(outputs[0]) : Value(Value::List(outputs.begin(), outputs.end()));
  } catch (const Unsupported&) {
    return std::nullopt;
  }
}

/// The name of the op's argument at each input.
std::vector<std::string_view> input_roles(const Op& op, std::span<const int> groups, size_t count) {
  std::vector<std::string_view> roles;
  for (size_t argument = 0; argument < groups.size(); ++argument) {
    roles.insert(roles.end(), groups[argument], op.inputs[argument].name);
  }
  roles.resize(count, "value");
  return roles;
}

Value build_checked(Workspace& workspace, Draft* draft, Node node, std::span<const Value> inputs) {
  const WrittenInputs written = flatten_inputs(*node.op, inputs);
  const std::vector<int> groups = group_inputs(*node.op, written.sizes);
  const std::vector<InputType> given =
      mapped(written.values, [&](const Value* value) { return type_of_input(workspace.graph(), *value); });
  const std::vector<DType> types = settle_types(node, groups, given);
  check_attrs_present(node);
  Value::List operands;
  for (size_t slot = 0; slot < types.size(); ++slot) {
    const Value& value = *written.values[slot];
    operands.push_back(value.is_tensor() ? value : to_constant(value, types[slot]));
  }
  if (std::optional<Value> constant = evaluated(workspace, draft, node, operands)) return *constant;
  if (draft == nullptr) return {};
  const std::vector<std::string_view> roles = input_roles(*node.op, groups, operands.size());
  std::vector<Port> ports(operands.size());
  for (size_t slot = 0; slot < ports.size(); ++slot)
    ports[slot] = draft->to_port(operands[slot], types[slot], roles[slot]);
  const std::string_view role = node.op->name;
  return Value::NodeRef{draft->add(std::move(node), ports, role)};
}

}  // namespace

Value build_node(Workspace& workspace, Draft* draft, Node node, std::span<const Value> inputs) {
  const std::string_view op = node.op->name;
  if (std::ranges::any_of(inputs, &Value::has_unknown)) {
    if (draft == nullptr) return {};
    refuse(Refusal::Reason::unknown_value, "an input of the new {} is not known", op);
  }
  try {
    return build_checked(workspace, draft, std::move(node), inputs);
  } catch (const Error& error) {
    // Types and shapes differ from match to match, so this says nothing against the rule as a whole.
    refuse(Refusal::Reason::invalid_node, "cannot make the {}: {}", op, error.diagnostics().front().message);
  }
}

Tensor constant_value(Workspace& workspace, const Value& value) {
  if (const Tensor* tensor = value.get<Tensor>()) return *tensor;
  const Constant* constant = value.port() ? workspace.constant(*value.port()) : nullptr;
  return constant != nullptr ? constant->tensor() : Tensor();
}

Tensor to_constant(const Value& value, DType like) {
  if (const Tensor* tensor = value.get<Tensor>()) return *tensor;
  if (value.has_unknown()) refuse(Refusal::Reason::unknown_value, "the replacement's value is not known");
  const Tensor bare = to_bare_tensor(value);
  try {
    return bare_as(bare, like == DType::invalid ? own_type(bare) : like);
  } catch (const Error& error) {
    refuse(Refusal::Reason::dtype, "{}", error.diagnostics().front().message);
  }
}

Tensors evaluate_ahead(Workspace& workspace, NodeId id) {
  const Graph& graph = workspace.graph();
  const Node& node = graph.node(id);
  if (!workspace.is_pure(id))
    refuse(Refusal::Reason::stateful, "'{}' is {}, which is not pure", node.name, node.op->name);
  if (node.attrs.find(no_fold_attr) != nullptr)
    refuse(Refusal::Reason::not_evaluated, "'{}' has {}", node.name, no_fold_attr);
  if (is_defined(*node.op))
    refuse(Refusal::Reason::not_evaluated, "'{}' is of a defined op, which is never folded", node.name);
  if (node.op->has(Op::Trait::seeded) && workspace.is_compiled(node))
    refuse(Refusal::Reason::not_evaluated, "XLA draws other numbers for '{}' than graft does", node.name);
  try {
    Tensors inputs;
    for (const Port input : graph.inputs(id)) {
      inputs.push_back(constant_value(workspace, input));
      if (!inputs.back().valid()) fail("its input '{}' is no constant", graph.name(input));
    }
    Tensors outputs = evaluate(node, inputs);
    if (!fit_in_constants(outputs)) fail("a Const cannot hold its outputs");
    return outputs;
  } catch (const Error& error) {
    refuse(Refusal::Reason::not_evaluated, "cannot evaluate '{}': {}", node.name,
           error.diagnostics().front().message);
  }
}

}  // namespace graft
