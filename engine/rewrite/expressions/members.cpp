#include <algorithm>

#include "engine/base/vectors.h"
#include "engine/rewrite/expressions/evaluator.h"
#include "engine/rewrite/expressions/new_nodes.h"
#include "engine/rewrite/firing/refusal.h"

namespace graft {
namespace {

Value distinct_nodes(std::vector<NodeId> ids) {
  sort_and_deduplicate(ids);
  return mapped(ids, [](NodeId id) { return Value(Value::NodeRef{id}); });
}

Value consumers_of(const Graph& graph, const Value& value) {
  std::vector<NodeId> ids;
  for (const Use use : graph.uses(value.port()->node)) {
    if (value.is<Value::NodeRef>() || graph.source(use) == *value.port()) ids.push_back(use.node);
  }
  return distinct_nodes(std::move(ids));
}

std::optional<Value> member_of_node(const Graph& graph, const Value& value, std::string_view name) {
  const NodeId id = value.port()->node;
  if (name == "name") return graph.name(id);
  if (name == "op") return graph.node(id).op->name;
  if (name == "port") return int64_t{value.port()->index};
  if (name == "device") return graph.node(id).device;
  if (name == "attrs") return Value::AttrsOf{graph.shared_node(id)};
  if (name == "consumers") return consumers_of(graph, value);
  if (name == "inputs") {
    const std::vector<Port> ports = graph.input_ports(id);
    return Value::List(ports.begin(), ports.end());
  }
  if (name != "controls" && name != "control_consumers") return std::nullopt;
  const auto edges = name == "controls" ? graph.control_inputs(id) : graph.control_consumers(id);
  return distinct_nodes({edges.begin(), edges.end()});
}

Value member_of_tensor(Workspace& workspace, const Value& value, std::string_view name) {
  const Tensor* tensor = value.get<Tensor>();
  if (tensor == nullptr && output_count(workspace.graph().node(value.port()->node)) == 0) return {};
  if (name == "value") return as_elements(workspace, value);
  if (name == "dtype") {
    const DType dtype = tensor != nullptr ? tensor->dtype() : workspace.graph().dtype(*value.port());
    return dtype == DType::invalid ? Value() : Value(without_reference(dtype));
  }
  const Shape shape = tensor != nullptr ? Shape(tensor->dims()) : workspace.shapes().shape(*value.port());
  if (name == "shape") return to_value(shape);
  if (name == "rank") return shape.has_rank() ? Value(int64_t{shape.rank()}) : Value();
  if (name == "size") return shape.is_fully_known() ? Value(element_count(shape.dims())) : Value();
  fail("{} has no member '{}'", value.kind_name(), name);
}

/// As Python reads a bound of a slice.
int64_t slice_bound(const Value& bound, int64_t length, int64_t absent) {
  if (bound.is<Value::None>()) return absent;
  const int64_t index = bound.integer();
  return std::clamp<int64_t>(index < 0 ? index + length : index, 0, length);
}

}  // namespace

Value member_of(Workspace& workspace, const Value& value, std::string_view name) {
  if (value.is_unknown() || value.is<Value::None>()) return {};
  if (const auto* attrs = value.get<Value::AttrsOf>()) {
    const AttrValue* attr = attrs->node->find_attr(name);
    return attr != nullptr ? to_value(*attr) : Value();
  }
  if (const Value::List* items = value.get<Value::List>()) {
    return mapped(*items, [&](const Value& item) { return member_of(workspace, item, name); });
  }
  if (!value.is_tensor()) fail("{} has no member '{}'", value.kind_name(), name);
  std::optional<Value> member = value.port() ? member_of_node(workspace.graph(), value, name) : std::nullopt;
  return member ? std::move(*member) : member_of_tensor(workspace, value, name);
}

Value as_elements(Workspace& workspace, const Value& value) {
  if (!value.is_tensor()) return value;
  const Tensor tensor = constant_value(workspace, value);
  return tensor.valid() ? elements_of(tensor) : Value();
}

Value item_of(Workspace& workspace, const Value& value, const Value& index) {
  if (value.is<Value::AttrsOf>() && !index.is_unknown()) return member_of(workspace, value, index.text());
  const Value items = as_elements(workspace, value);
  const Value place = as_elements(workspace, index);
  if (items.is_unknown() || items.is<Tensor>() || place.is_unknown()) return {};
  // A constant that turns out to be a scalar has no such item, as a short list has none.
  if (items.number()) return {};
  const int64_t length = std::ssize(items.list());
  const int64_t from_start = place.integer() < 0 ? place.integer() + length : place.integer();
  return from_start >= 0 && from_start < length ? items.list()[from_start] : Value();
}

Value slice_of(Workspace& workspace, const Value& value, const Value& from, const Value& to) {
  const Value items = as_elements(workspace, value);
  if (items.is_unknown() || items.is<Tensor>() || items.number() || from.is_unknown() || to.is_unknown())
    return {};
  const int64_t length = items.is<std::string>() ? std::ssize(items.text()) : std::ssize(items.list());
  const int64_t first = slice_bound(from, length, 0);
  const int64_t last = std::max(first, slice_bound(to, length, length));
  if (items.is<std::string>()) return items.text().substr(first, last - first);
  return Value::List(items.list().begin() + first, items.list().begin() + last);
}

Value output_of(Workspace& workspace, const Value& value, int port) {
  if (value.is_unknown() || (value.is<Tensor>() && port == 0)) return value;
  // A node with several outputs that was evaluated at once is a list of constants.
  if (value.is<Value::List>()) return item_of(workspace, value, int64_t{port});
  if (!value.port()) fail("{} has no output {}", value.kind_name(), port);
  const Node& node = workspace.graph().node(value.port()->node);
  if (port >= output_count(node).value_or(port + 1)) {
    refuse(Refusal::Reason::invalid_node, "'{}' has no output {}", node.name, port);
  }
  return Port{value.port()->node, port};
}

}  // namespace graft
