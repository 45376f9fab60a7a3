#include "engine/freeze/steps/retype.h"

#include "engine/base/error.h"
#include "engine/graph/clusters.h"
#include "engine/graph/name_references.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

/// Sets one item of a list attribute, if the list is there and that long.
void set_item(Attrs& attrs, std::string_view name, size_t index, AttrValue item) {
  const AttrValue* list = attrs.find(name);
  if (list == nullptr || list->kind() != AttrValue::Kind::list || index >= list->list().size()) return;
  AttrValue::List items = list->list();
  items[index] = std::move(item);
  attrs.set(name, std::move(items));
}

/// With another op and its attributes, keeping the name, the device and the annotations.
Node recast(const Node& node, std::string_view op, Attrs attrs) {
  for (const auto& [key, value] : node.attrs) {
    if (key.starts_with('_') && !key.starts_with("_handle_")) attrs.set(key, value);
  }
  return {node.name, &op_named(op), std::move(attrs), node.device, node.extras};
}

/// A handle is recorded as a scalar, with the value's type and shape on the side.
void describe_output(Node& node, int port, const ValueType& type) {
  set_item(node.attrs, output_shapes_attr, port, type.shape);
  set_item(node.attrs, "output_shapes", port, type.shape);
  if (node.is("FakeParam"))
    node.attrs.set("shape", type.shape.is_fully_known() ? type.shape : Shape::scalar());
  node.attrs.erase("_handle_dtypes");
  node.attrs.erase("_handle_shapes");
}

}  // namespace

const ValueType* GraphRetyper::type_of(Port port) const {
  const std::optional<size_t> group = flow_.find(port);
  const auto found = group ? types_.find(*group) : types_.end();
  return found == types_.end() ? nullptr : &found->second;
}

void GraphRetyper::make_constant(NodeId variable, const Tensor& value) {
  Node constant = recast(graph_.node(variable), "Const", {{"dtype", value.dtype()}, {"value", value}});
  constant.attrs.erase(output_shapes_attr);
  graph_.update(variable, std::move(constant));
}

void GraphRetyper::retype(NodeId id) {
  Node node = graph_.node(id);
  const ValueType* taken = graph_.inputs(id).empty() ? nullptr : type_of(graph_.input(id, 0));
  if (taken != nullptr && (node.op->has(Trait::aliases) || node.op->flow != Flow::none) &&
      node.op->inputs[0].is_reference) {
    node.op = &op_named(node.op->name.substr(std::string_view("Ref").size()));
    return graph_.update(id, std::move(node));
  }
  if (taken != nullptr && node.op->effect == Effect::read) return replace_read(id, taken->dtype);
  retype_arguments(node, id, node.op->inputs, true);
  retype_arguments(node, id, node.op->outputs, false);
  if (node.attrs != graph_.node(id).attrs) graph_.update(id, std::move(node));
}

void GraphRetyper::retype_input_shapes(Function& function) const {
  for (size_t i = 0; i < function.arguments.size(); ++i) {
    if (const ValueType* type = type_of({function.arguments[i]}))
      set_item(function.attrs, "_input_shapes", i, type->shape);
  }
}

/// Sets the attributes that declare the types of the frozen inputs, or outputs.
void GraphRetyper::retype_arguments(Node& node, NodeId id, const std::vector<ArgDef>& arguments,
                                    bool inputs) const {
  int position = 0;
  for (const ArgDef& argument : arguments) {
    const bool is_list = !argument.type_list_attr.empty();
    AttrValue::List dtypes = is_list ? node.attr(argument.type_list_attr).list() : AttrValue::List();
    for (int i = 0, length = argument_length(node, argument); i < length; ++i, ++position) {
      const ValueType* type = type_of(inputs ? graph_.input(id, position) : Port{id, position});
      if (type == nullptr) continue;
      if (is_list) dtypes[i] = type->dtype;
      if (!argument.type_attr.empty()) node.attrs.set(argument.type_attr, type->dtype);
      if (!inputs) describe_output(node, position, *type);
    }
    if (is_list) node.attrs.set(argument.type_list_attr, std::move(dtypes));
  }
  const AttrValue* read_only = node.attrs.find("_read_only_resource_inputs");
  if (!inputs || read_only == nullptr) return;
  std::vector<int64_t> slots = read_only->integers();
  std::erase_if(slots, [&](int64_t slot) {
    return slot >= 0 && slot < position && type_of(graph_.input(id, slot)) != nullptr;
  });
  node.attrs.set("_read_only_resource_inputs", AttrValue::list_of(slots));
}

void GraphRetyper::replace_read(NodeId id, DType dtype) {
  const Node node = graph_.node(id);
  const AttrValue* declared = node.op->find_attr("dtype") != nullptr ? node.find_attr("dtype") : nullptr;
  if (declared != nullptr && declared->dtype() != dtype)
    fail("'{}' reads a variable of {} as {}", node.name, to_string(dtype), to_string(declared->dtype()));
  if (node.is("ReadVariableOp")) {
    graph_.update(id, recast(node, "Identity", {{"T", dtype}}));
  } else if (node.is("ResourceGather")) {
    replace_gather(id, dtype);
  } else if (node.is("ResourceGatherNd")) {
    graph_.update(id, recast(node, "GatherNd", {{"Tparams", dtype}, {"Tindices", node.attr("Tindices")}}));
  } else if (node.is("VariableShape")) {
    graph_.update(id, recast(node, "Shape", {{"T", dtype}, {"out_type", node.attr("out_type")}}));
  } else if (node.is("DisableCopyOnRead")) {
    replace_by_source(id, recast(node, "NoOp", {}), dtype);
  } else if (node.op->has(Trait::bookkeeping) && node.op->effect == Effect::read) {
    replace_by_source(id, recast(node, "Const", {{"dtype", DType::boolean}, {"value", Tensor::scalar(true)}}),
                      dtype);
  } else {
    unsupported("cannot freeze the variable that '{}' ({}) reads", node.name, node.op->name);
  }
}

void GraphRetyper::replace_gather(NodeId id, DType dtype) {
  const Node node = graph_.node(id);
  const auto batch_dims = static_cast<int32_t>(node.attr("batch_dims").integer());
  Node axis_node = make_const(graph_.unique_name(node.name + "/axis"), Tensor::scalar(batch_dims));
  axis_node.device = node.device;
  const NodeId axis = graph_.add(joined_to_cluster(std::move(axis_node), node));
  // Without an input, a constant would lie outside the loop.
  if (nesting_.in_loop(id)) graph_.add_control(graph_.input(id, 1).node, axis);
  Attrs attrs{{"Tparams", dtype}, {"Tindices", node.attr("Tindices")}, {"Taxis", DType::int32}};
  if (batch_dims != 0) attrs.set("batch_dims", batch_dims);
  graph_.update(id, recast(node, "GatherV2", std::move(attrs)));
  graph_.set_inputs(id, std::vector{graph_.input(id, 0), graph_.input(id, 1), Port{axis}});
}

/// By a node without inputs, which has to stay in its branch or loop.
void GraphRetyper::replace_by_source(NodeId id, Node source, DType dtype) {
  if (nesting_.in_loop_or_branch(id)) {
    const Node anchor =
        joined_to_cluster(make_identity(graph_.unique_name(source.name + "/anchor"), dtype), source);
    graph_.add_control(graph_.add(anchor, {graph_.input(id, 0)}), id);
  }
  graph_.set_inputs(id, {});
  graph_.update(id, std::move(source));
}

}  // namespace graft
