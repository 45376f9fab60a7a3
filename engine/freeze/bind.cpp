#include <algorithm>

#include "engine/analysis/nesting.h"
#include "engine/analysis/shapes.h"
#include "engine/base/error_context.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/freeze/signature_edits.h"
#include "engine/freeze/value_plan.h"
#include "engine/graph/clusters.h"
#include "engine/graph/searches.h"
#include "engine/graph/signatures.h"
#include "engine/io/checkpoint/saved_state.h"
#include "engine/ops/traits.h"

// A bound tensor behaves as a fed one does in TensorFlow: its readers get the value, and its node still runs
// for those that wait for it by a control edge.

namespace graft {
namespace {

[[noreturn]] void fail_on_unknown_binding(const Freezing& work, const ValueTargets& targets,
                                          const std::string& name) {
  std::vector<std::string> keys;
  for (const Entry& entry : work.entries) {
    for (const Endpoint& input : entry.inputs) keys.push_back(label_of(input));
  }
  sort_and_deduplicate(keys);
  std::string hint = did_you_mean(parse_tensor_name(name).node, keys, 3);
  if (hint.empty()) hint = targets.nearest(name, [](const Node& /*node*/) { return true; });
  if (hint.empty() && !keys.empty()) hint = "the inputs are " + list_some(keys);
  if (!targets.parts_of(name).empty()) hint = "it is partitioned: bind each part, or use --weights";
  throw Error("no input, tensor or variable has that name", hint);
}

/// The graph is shared, so the constant would also replace what that other signature computes.
void check_no_signature_computes(const Freezing& work, const std::string& tensor) {
  const NodeId id = work.node_of(tensor);
  if (work.model.graph.node(id).op->has(Trait::placeholder)) return;
  for (const Entry& entry : work.entries) {
    if (std::ranges::count(entry.inputs, tensor, &Endpoint::tensor) > 0 ||
        !nodes_run(work, entry.inputs, entry.outputs)[id])
      continue;
    throw Error(fmt::format("that input is '{}', which the signature '{}' computes", tensor, entry.signature),
                "to make it a constant there too, bind it by that name");
  }
}

/// Where the user defines the signatures, a bound input is just what they leave out.
std::vector<std::string> replaced_inputs_keyed(const Freezing& work,
                                               const std::map<std::string, Signature>& loaded,
                                               const std::string& key) {
  if (work.options.signatures.empty() || find_node_of(work.model.graph, key)) return {};
  std::vector<std::string> tensors;
  for (const auto& [name, signature] : loaded) {
    if (const std::optional<std::string> tensor = tensor_of_key(signature.inputs, key))
      tensors.push_back(to_string(parse_tensor_name(*tensor)));
  }
  sort_and_deduplicate(tensors);
  return tensors;
}

std::vector<ValueTarget> bound_targets(const Freezing& work, const ValueTargets& targets,
                                       const std::map<std::string, Signature>& loaded,
                                       const std::string& name) {
  const auto target_of = [&](const std::string& tensor) { return *targets.find(tensor); };
  std::vector<std::string> inputs = targets.inputs_keyed(name);
  for (const std::string& tensor : inputs) {
    if (tensor != name) check_no_signature_computes(work, tensor);
  }
  if (inputs.empty()) inputs = replaced_inputs_keyed(work, loaded, name);
  if (!inputs.empty()) return mapped(inputs, target_of);
  if (const std::optional<ValueTarget> target = targets.find(name)) return {*target};
  for (const Entry& entry : work.entries) {
    for (const Endpoint& output : entry.outputs) {
      if (spells_label(name, label_of(output))) return {target_of(output.tensor)};
    }
  }
  fail_on_unknown_binding(work, targets, name);
}

void check_can_be_bound(const Graph& graph, Port port) {
  const Node& node = graph.node(port.node);
  const DType dtype = graph.dtype(port);
  if (holds_state(*node.op) || dtype == DType::resource || dtype == DType::variant) {
    throw Error(fmt::format("'{}' ({}) gives a {}, which no constant can be", node.name, node.op->name,
                            dtype == DType::variant ? "variant" : "handle"),
                "bind the variable itself, or a tensor that is read from it");
  }
  if ((node.op->flow != Flow::none || node.is("LoopCond")) && Nesting(graph).in_loop(port.node)) {
    throw Error(fmt::format("'{}' ({}) is part of what makes a loop", node.name, node.op->name),
                "bind a tensor before the loop, or one in its body");
  }
  for (const Use use : graph.uses(port.node)) {
    const Node& reader = graph.node(use.node);
    if (graph.source(use) == port && is_reference(input_dtype(reader, static_cast<int>(use.slot))))
      fail("'{}' needs it to be a variable", reader.name);
  }
}

/// A signature may say more of an input than its node does.
void add_declared_type(const Freezing& work, const std::string& name, const std::string& tensor, DType& dtype,
                       Shape& shape) {
  for (const Entry& entry : work.entries) {
    for (const Endpoint& input : entry.inputs) {
      if (input.tensor != tensor) continue;
      if (input.cut) throw Error("--inputs names it too", "an input is either fed or bound");
      if (input.component && input.key == name) {
        throw Error("it is a sparse or composite tensor",
                    fmt::format("bind each of its components: '{0}/0', '{0}/1' and so on", name));
      }
      if (input.key.empty() || input.component) continue;
      const SignatureTensor& declared = work.model.signatures.at(entry.signature).inputs.at(input.key);
      shape = shape.merge(declared.shape).value_or(shape);
      if (dtype == DType::invalid) dtype = without_reference(declared.dtype);
    }
  }
}

PlannedValue plan_binding(const Freezing& work, const ValueTargets& targets, const BoundValue& binding,
                          const ValueTarget& target) {
  const Model& model = work.model;
  const Graph& graph = targets.graph_of(target);
  const Node& node = targets.node_of(target);
  DType dtype = without_reference(graph.dtype(target.port));
  Shape shape;
  if (targets.is_variable(target)) {
    dtype = without_reference(node.attr("dtype").dtype());
    shape = declared_shape(node);
  } else {
    check_can_be_bound(graph, target.port);
    if (target.function.empty() && output_count(node) != 1 && keep_matcher(work.options)(node.name)) {
      throw Error(fmt::format("--keep holds '{}', whose outputs would still be the computed ones", node.name),
                  "keep a node that reads the tensor instead");
    }
    const Function* function = target.function.empty() ? nullptr : &model.functions.at(target.function);
    shape = ShapeInference(model, function).shape(target.port);
  }
  if (target.function.empty()) add_declared_type(work, binding.name, graph.name(target.port), dtype, shape);
  return {StepKind::bind, binding.name, target, fitted_value(binding.value, dtype, shape), shape};
}

Node constant_for(const Node& node, std::string name, const Tensor& value) {
  Node constant = make_const(std::move(name), value);
  constant.device = node.device;
  return joined_to_cluster(std::move(constant), node);
}

/// A constant has no inputs, so it would lie outside the branch or the loop of the tensor that it stands for.
void tie_to_tensor(Graph& graph, NodeId constant, Port tensor) {
  const Node& node = graph.node(constant);
  const Node anchor = joined_to_cluster(
      make_identity(graph.unique_name(node.name + "/anchor"), constant_of(node)->dtype()), node);
  graph.add_control(graph.add(anchor, {tensor}), constant);
}

/// The node becomes the constant, so that its name gives the bound value. A copy does what else it did.
void bind_in_place(Graph& graph, NodeId id, const Tensor& value, bool is_nested) {
  const Node node = graph.node(id);
  const bool is_source = constant_of(node) != nullptr || node.is("Placeholder");
  const bool is_awaited = !graph.control_consumers(id).empty() && !node.op->has(Trait::placeholder);
  graph.update(id, constant_for(node, node.name, value));
  if (is_source) return;
  const std::vector<Port> inputs = graph.input_ports(id);
  const std::vector<NodeId> controls = ids_of(graph.control_inputs(id));
  graph.set_inputs(id, {});
  for (const NodeId control : controls) graph.remove_control(control, id);
  if (!is_awaited && !is_nested) return;

  Node unbound = node;
  unbound.name = graph.unique_name(node.name + "/unbound");
  const NodeId copy = graph.add(std::move(unbound), inputs);
  for (const NodeId control : controls) graph.add_control(control, copy);
  for (const NodeId waiter : ids_of(graph.control_consumers(id))) {
    graph.remove_control(id, waiter);
    graph.add_control(copy, waiter);
  }
  if (is_nested) tie_to_tensor(graph, id, {copy});
}

NodeId bind_beside(Graph& graph, Port port, const Tensor& value, bool is_nested) {
  const std::string name = graph.unique_name(fmt::format("{}_{}", graph.name(port.node), port.index));
  const NodeId constant = graph.add(constant_for(graph.node(port.node), name, value));
  graph.redirect(port, {constant});
  if (is_nested) tie_to_tensor(graph, constant, port);
  return constant;
}

/// A bound input takes its key as its name, as it would have if it had stayed an input.
void name_after_key(Freezing& work, NodeId constant, const std::string& key) {
  Graph& graph = work.model.graph;
  const auto has_key = [&](const Entry& entry) {
    return std::ranges::count(entry.inputs, key, &Endpoint::key) +
               std::ranges::count(entry.outputs, key, &Endpoint::key) >
           0;
  };
  const auto takes_key = [&](const auto& rename) { return rename.second == key; };
  if (is_legal_node_name(key) && !graph.find(key) && std::ranges::none_of(work.entries, has_key) &&
      std::ranges::none_of(work.options.key_renames, takes_key) &&
      std::ranges::none_of(work.options.renames, takes_key) &&
      !keep_matcher(work.options)(graph.name(constant)))
    graph.rename(constant, key);
}

void follow_bound_output(Freezing& work, const std::string& tensor, const std::string& constant) {
  for (Entry& entry : work.entries) {
    for (Endpoint& output : entry.outputs) {
      if (output.tensor == tensor) output.tensor = output.reference = constant;
    }
  }
  const auto follow = [&](std::string& name) {
    if (parse_tensor_name(name) == parse_tensor_name(tensor)) name = constant + ":0";
  };
  for (auto& [name, signature] : work.model.signatures) {
    for (auto& [key, output] : signature.outputs) {
      follow(output.tensor);
      std::ranges::for_each(output.components, follow);
    }
  }
}

void check_composites_are_whole(const Freezing& work, const std::vector<PlannedValue>& planned) {
  const auto is_bound = [&](const Endpoint& input) {
    const ValueTarget target{{}, work.model.graph.tensor_named(input.tensor)};
    return std::ranges::count(planned, target, &PlannedValue::target) > 0;
  };
  for (const Entry& entry : work.entries) {
    for (const Endpoint& input : entry.inputs) {
      if (!input.component || !is_bound(input)) continue;
      for (const Endpoint& other : entry.inputs) {
        if (other.key != input.key || is_bound(other)) continue;
        throw Error(fmt::format("'{}' is bound, but '{}' is not", label_of(input), label_of(other)),
                    "a signature takes all components of a sparse or composite tensor, or none");
      }
    }
  }
}

}  // namespace

std::vector<PlannedValue> plan_bindings(const Freezing& work, const ValueTargets& targets,
                                        const std::map<std::string, Signature>& loaded) {
  std::vector<PlannedValue> planned;
  for (const BoundValue& binding : work.options.bindings) {
    in_context(statement_of(StepKind::bind, binding.name), [&] {
      for (const ValueTarget& target : bound_targets(work, targets, loaded, binding.name))
        planned.push_back(plan_binding(work, targets, binding, target));
    });
  }
  check_composites_are_whole(work, planned);
  return planned;
}

std::string drop_bound_input(Freezing& work, const std::string& tensor) {
  std::string key;
  for (Entry& entry : work.entries) {
    for (const Endpoint& input : entry.inputs) {
      if (input.tensor != tensor || input.key.empty()) continue;
      if (key.empty()) key = label_of(input);
      work.model.signatures.at(entry.signature).inputs.erase(input.key);
    }
    std::erase_if(entry.inputs, [&](const Endpoint& input) { return input.tensor == tensor; });
  }
  std::erase_if(work.model.assets,
                [&](const Asset& asset) { return to_string(parse_tensor_name(asset.tensor)) == tensor; });
  return key;
}

NodeId bind_tensor(Freezing& work, const PlannedValue& planned) {
  const auto& [function, port] = planned.target;
  Graph& graph = function.empty() ? work.model.graph : work.model.functions.at(function).body;
  const std::string tensor = graph.name(port);
  const bool is_nested = Nesting(graph).in_loop_or_branch(port.node);
  Step step(work.journal, StepKind::bind, graph, function);
  NodeId constant = port.node;
  if (output_count(graph.node(port.node)) == 1) {
    bind_in_place(graph, port.node, planned.value, is_nested);
  } else {
    constant = bind_beside(graph, port, planned.value, is_nested);
  }
  if (function.empty()) {
    if (const std::string key = drop_bound_input(work, tensor); !key.empty())
      name_after_key(work, constant, key);
    follow_bound_output(work, tensor, graph.name(constant));
  }
  step.commit();
  return constant;
}

}  // namespace graft
