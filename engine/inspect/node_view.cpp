#include <fmt/format.h>

#include <algorithm>

#include "engine/analysis/shapes.h"
#include "engine/base/columns.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/freeze/steps/inlining.h"
#include "engine/graph/searches.h"
#include "engine/graph/signatures.h"
#include "engine/inspect/records.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

constexpr int64_t most_values_shown = 100;

const Function& function_named(const Model& model, const std::string& name) {
  const auto place = model.functions.find(name);
  if (place != model.functions.end()) return place->second;
  const std::vector<std::string> names = keys_of(model.functions);
  const std::string nearest = did_you_mean(name, names, 3);
  throw Error(fmt::format("no function is named '{}'", name),
              nearest.empty() && !names.empty() ? "there are: " + list_some(names) : nearest);
}

/// A TensorFlow 2 model keeps nearly all its nodes in functions, so a name that the main graph lacks is
/// looked for there, and so are the nearest names.
const Function* function_holding(const Model& model, const std::string& node) {
  std::vector<std::string> holders;
  for (const auto& [name, function] : model.functions) {
    if (function.body.find(node)) holders.push_back(name);
  }
  if (holders.size() == 1) return &function_named(model, holders[0]);
  if (!holders.empty())
    throw Error(fmt::format("several functions have a node named '{}'", node),
                "choose one with --function: " + list_some(holders));
  std::vector<std::string> names = node_names(model.graph);
  for (const auto& [name, function] : model.functions)
    std::ranges::move(node_names(function.body), std::back_inserter(names));
  sort_and_deduplicate(names);
  throw Error(fmt::format("no node is named '{}'", node), did_you_mean(node, names, 3));
}

/// The tensor that any signature knows by this key, the default signature first.
std::optional<std::string> tensor_of_any_key(const Model& model, const std::string& key) {
  std::optional<std::string> found;
  for (const auto& [name, signature] : model.signatures) {
    for (const auto* side : {&signature.inputs, &signature.outputs}) {
      const std::optional<std::string> tensor = tensor_of_key(*side, key);
      if (tensor && (!found || name == default_signature_name)) found = tensor;
    }
  }
  return found;
}

/// Whether the name has the form that inlining gives to a node inside a call of the main graph.
bool lies_under_a_node(const Graph& graph, const std::string& name) {
  for (size_t at = name.find('/'); at != std::string::npos; at = name.find('/', at + 1)) {
    if (graph.find(name.substr(0, at))) return true;
  }
  return false;
}

/// Never expands a constant that declares many elements and stores few.
std::string constant_values_text(const Constant& constant) {
  if (constant.is_opaque()) return "of a type that graft does not read";
  const Tensor& stored = constant.stored();
  if (stored.size() == constant.size() || constant.size() <= most_values_shown)
    return format_values(constant.tensor(), most_values_shown);
  if (stored.size() > 1) return format_values(stored, most_values_shown) + ", and the last repeats";
  return "all " + format_element(stored.size() == 1 ? stored : Tensor::zeros(constant.dtype(), {}), 0);
}

class NodeView {
 public:
  NodeView(const Model& model, const Function* function)
      : model_(model),
        function_(function),
        graph_(function != nullptr ? function->body : model.graph),
        shapes_(model, function) {}

  Json record(const std::string& name) {
    const bool is_tensor = !graph_.find(name);
    const Port asked = is_tensor ? graph_.tensor_named(name) : Port{graph_.node_named(name)};
    const NodeId id = asked.node;
    const Node& node = graph_.node(id);
    Json outputs = Json::array();
    for (const auto& [port, uses] : uses_by_port(id, is_tensor ? std::optional(asked.index) : std::nullopt))
      outputs.push_back(output({id, port}, uses));
    return {{"format_version", 1},
            {"name", node.name},
            {"port", is_tensor ? Json(asked.index) : Json()},
            {"function", function_ != nullptr ? Json(function_->name) : Json()},
            {"op", node.op->name},
            {"device", text_or_null(node.device)},
            {"attrs", attrs(node)},
            {"inputs", inputs(id)},
            {"control_inputs", sorted_names(graph_.control_inputs(id))},
            {"outputs", std::move(outputs)},
            {"control_consumers", sorted_names(graph_.control_consumers(id))}};
  }

 private:
  static Json attrs(const Node& node) {
    Json records = Json::array();
    const auto add = [&](const std::string& name, const AttrValue& value, bool is_default) {
      records.push_back({{"name", name}, {"value", to_string(value)}, {"default", is_default}});
    };
    for (const auto& [name, value] : node.attrs) add(name, value, false);
    for (const AttrDef& attr : node.op->attrs) {
      if (attr.default_value && node.attrs.find(attr.name) == nullptr)
        add(attr.name, *attr.default_value, true);
    }
    return records;
  }

  std::vector<std::string> sorted_names(std::span<const ControlEdge> edges) const {
    std::vector<std::string> names = mapped(edges, [&](NodeId id) { return graph_.name(id); });
    std::ranges::sort(names);
    return names;
  }

  std::map<int, std::vector<Use>> uses_by_port(NodeId id, std::optional<int> only) const {
    std::map<int, std::vector<Use>> by_port;
    if (only) by_port[*only];
    for (int port = 0; !only && port < output_count(graph_.node(id)).value_or(0); ++port) by_port[port];
    for (const Use use : graph_.uses(id)) {
      const int port = graph_.source(use).index;
      if (only.value_or(port) == port) by_port[port].push_back(use);
    }
    for (auto& [port, uses] : by_port)
      std::ranges::sort(uses, {}, [](Use use) { return std::pair(use.node, use.slot); });
    return by_port;
  }

  Json tensor(Port port) {
    return tensor_record(fmt::format("{}:{}", graph_.name(port.node), port.index), graph_.dtype(port),
                         shapes_.shape(port));
  }

  Json inputs(NodeId id) {
    Json records = Json::array();
    for (const Port input : graph_.inputs(id)) {
      records.push_back(tensor(input));
      records.back()["op"] = graph_.node(input.node).op->name;
    }
    return records;
  }

  /// Of a constant, of a variable in the checkpoint, or of a tensor that follows from static shapes.
  Json value(Port port) {
    const Node& node = graph_.node(port.node);
    if (const Constant* constant = constant_of(node)) return constant_values_text(*constant);
    const auto saved = function_ == nullptr ? model_.variables.find(node.name) : model_.variables.end();
    try {
      const Tensor known = saved != model_.variables.end() ? saved->second.read() : shapes_.facts(port).value;
      return known.valid() ? Json(format_values(known, most_values_shown)) : Json();
    } catch (const Error& error) {
      return fmt::format("not readable: {}", error.diagnostics().front().message);
    }
  }

  Json output(Port port, const std::vector<Use>& uses) {
    Json record = tensor(port);
    record["value"] = value(port);
    Json consumers = Json::array();
    for (const Use use : uses)
      consumers.push_back(
          {{"name", graph_.name(use.node)}, {"op", graph_.node(use.node).op->name}, {"input", use.slot}});
    record["consumers"] = std::move(consumers);
    return record;
  }

  const Model& model_;
  const Function* function_;
  const Graph& graph_;
  ShapeInference shapes_;
};

std::string neighbours_text(const Json& names) {
  return first_rows(mapped(names, [](const Json& name) { return std::vector{name.get<std::string>()}; }));
}

std::string node_output_text(const Json& output) {
  TextRows readers;
  for (const Json& use : output["consumers"])
    readers.push_back({"read by", use["name"], use["op"], fmt::format("input {}", use["input"].get<int>())});
  const std::string value =
      output["value"].is_null()
          ? ""
          : fmt::format("  value    {}\n", printable(output["value"].get<std::string>()));
  return titled_section(
      fmt::format("Output {}, {}", output["name"].get<std::string>(), tensor_type_text(output)),
      value + (readers.empty() ? "  no consumers\n" : first_rows(std::move(readers))));
}

}  // namespace

Json node_record(const Model& model, const std::string& name, const std::string& function) {
  if (!function.empty()) return NodeView(model, &function_named(model, function)).record(name);
  const auto [node, port] = parse_tensor_name(name);
  if (model.graph.find(node)) return NodeView(model, nullptr).record(name);
  if (const auto tensor = tensor_of_any_key(model, node); tensor && port == 0)
    return NodeView(model, nullptr).record(*tensor);
  if (!model.functions.empty() && lies_under_a_node(model.graph, node)) {
    Model inlined = model;
    Journal unread(Journal::Detail::counts);
    inline_calls(inlined, [](const std::string& /*call*/) { return true; }, unread);
    if (inlined.graph.find(node)) return NodeView(inlined, nullptr).record(name);
  }
  return NodeView(model, function_holding(model, node)).record(name);
}

std::string node_text(const Json& record) {
  TextRows facts = {{"Node", record["name"]}, {"Op", record["op"]}};
  if (!record["function"].is_null()) facts.push_back({"Function", record["function"]});
  if (!record["device"].is_null()) facts.push_back({"Device", record["device"]});
  std::string text = format_columns(facts);
  if (!record["port"].is_null()) return text + node_output_text(record["outputs"][0]);

  TextRows attrs;
  for (const Json& attr : record["attrs"])
    attrs.push_back({attr["name"], shortened(attr["value"].get<std::string>(), 200) +
                                       (attr["default"] ? "  (default)" : "")});
  TextRows inputs;
  for (const Json& input : record["inputs"])
    inputs.push_back({std::to_string(inputs.size()), input["name"], input["op"], tensor_type_text(input)});
  text += titled_section("Attributes", format_columns(attrs, "  "));
  text += titled_section("Inputs", first_rows(std::move(inputs)));
  text += titled_section("Control inputs", neighbours_text(record["control_inputs"]));
  for (const Json& output : record["outputs"]) text += node_output_text(output);
  return text + titled_section("Control consumers", neighbours_text(record["control_consumers"]));
}

}  // namespace graft
