#include "engine/graph_builder.h"

#include <fmt/format.h>

#include "engine/analysis/shapes.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/graph/signatures.h"
#include "engine/notation/node_typing.h"

namespace graft {
namespace {

const Op& op_to_build(std::string_view name) {
  if (const Op* op = find_op(name)) return *op;
  const std::string nearest = did_you_mean(name, op_names());
  throw Error(fmt::format("unknown op '{}'", name),
              nearest.empty() ? "give a custom op its signature with teach_op" : nearest);
}

void settle_built_node(Node& node, const Graph& graph, const std::vector<GraphBuilder::Input>& inputs) {
  std::vector<int> written;
  std::vector<InputType> types;
  for (const GraphBuilder::Input& input : inputs) {
    written.push_back(input.is_list ? static_cast<int>(input.tensors.size()) : single_input);
    for (const Port tensor : input.tensors) types.push_back({graph.dtype(tensor)});
  }
  settle_types(node, group_inputs(*node.op, written), types);
  check_attrs_present(node);
}

}  // namespace

GraphBuilder::GraphBuilder(Model& model) : model_(model) {
  // TensorFlow 2.19's. Under producer 0, a scalar Placeholder would be read as one of unknown shape.
  constexpr int current_producer = 2129;
  if (model.graph.size() == 0 && model.producer == 0) model.producer = current_producer;
}

Port GraphBuilder::add(std::string_view op, const std::vector<Input>& inputs, const Attrs& attrs,
                       std::string_view name) {
  const Context& context = contexts_.back();
  Node node{context.prefix + std::string(name.empty() ? op : name), &op_to_build(op), {}, context.device};
  if (!is_legal_node_name(node.name)) fail("'{}' is not a legal node name", node.name);
  std::vector<Port> tensors;
  for (const Input& input : inputs) tensors.insert(tensors.end(), input.tensors.begin(), input.tensors.end());
  try {
    for (const Port tensor : tensors) check_tensor(tensor);
    for (const auto& [key, value] : attrs) node.attrs.set(key, coerce_attr(*node.op, key, value));
    settle_built_node(node, model_.graph, inputs);
  } catch (const Error& error) {
    throw error.within(fmt::format("node '{}'", node.name));
  }
  node.name = model_.graph.unique_name(node.name);
  const NodeId id = model_.graph.add(std::move(node), tensors);
  for (const NodeId before : context.control_inputs) model_.graph.add_control(before, id);
  return {id, 0};
}

Port GraphBuilder::placeholder(std::string_view name, DType dtype, Shape shape) {
  return add("Placeholder", {}, {{"dtype", dtype}, {"shape", std::move(shape)}}, name);
}

Port GraphBuilder::constant(const Tensor& value, std::string_view name) {
  return add("Const", {}, {{"dtype", value.dtype()}, {"value", value}}, name);
}

GraphBuilder::Scope GraphBuilder::name_scope(std::string_view name) {
  if (!name.empty() && !is_legal_node_name(contexts_.back().prefix + std::string(name)))
    fail("'{}' is not a legal name scope", name);
  Context& context = enter_context();
  if (!name.empty()) context.prefix.append(name).append(name.ends_with('/') ? "" : "/");
  return Scope(*this);
}

GraphBuilder::Scope GraphBuilder::device(std::string device) {
  enter_context().device = std::move(device);
  return Scope(*this);
}

GraphBuilder::Scope GraphBuilder::control_dependencies(const std::vector<Port>& tensors) {
  for (const Port tensor : tensors) {
    if (!model_.graph.contains(tensor.node)) fail("a control dependency is no node of this graph");
  }
  Context& context = enter_context();
  for (const Port tensor : tensors) context.control_inputs.push_back(tensor.node);
  return Scope(*this);
}

void GraphBuilder::add_to_collection(const std::string& collection, Port tensor) {
  const bool is_bare_node =
      model_.graph.contains(tensor.node) && output_count(model_.graph.node(tensor.node)) == 0;
  std::string name = is_bare_node ? model_.graph.name(tensor.node) : full_name(tensor);
  Collection& members = model_.collections[collection];
  if (!members.carried_fields.empty()) fail("collection '{}' does not list nodes", collection);
  members.nodes.push_back(std::move(name));
}

void GraphBuilder::add_signature(const std::string& name, const std::map<std::string, Port>& inputs,
                                 const std::map<std::string, Port>& outputs) {
  ShapeInference shapes(model_);
  const auto describe = [&](const std::map<std::string, Port>& tensors) {
    std::map<std::string, SignatureTensor> described;
    for (const auto& [key, tensor] : tensors)
      described[key] = {full_name(tensor), without_reference(model_.graph.dtype(tensor)),
                        shapes.shape(tensor)};
    return described;
  };
  model_.signatures[name] = {describe(inputs), describe(outputs), predict_method, {}};
}

GraphBuilder::Context& GraphBuilder::enter_context() {
  Context inherited = contexts_.back();
  return contexts_.emplace_back(std::move(inherited));
}

void GraphBuilder::check_tensor(Port tensor) const {
  if (!model_.graph.contains(tensor.node)) fail("an input is no tensor of this graph");
  const std::optional<int> outputs = output_count(model_.graph.node(tensor.node));
  if (tensor.index < 0 || (outputs && tensor.index >= *outputs))
    fail("'{}' has no output {}", model_.graph.name(tensor.node), tensor.index);
}

std::string GraphBuilder::full_name(Port tensor) const {
  check_tensor(tensor);
  return fmt::format("{}:{}", model_.graph.name(tensor.node), tensor.index);
}

}  // namespace graft
