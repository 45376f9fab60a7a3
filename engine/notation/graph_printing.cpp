#include <algorithm>
#include <unordered_map>

#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/name_references.h"
#include "engine/graph/traversal.h"
#include "engine/notation/graph_notation.h"
#include "engine/notation/lexer.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

bool has_literals(DType dtype) {
  return is_floating(dtype) || is_integer(dtype) || dtype == DType::boolean || dtype == DType::string;
}

std::string bytes_notation(const Constant& constant, int64_t most) {
  const std::string_view bytes = constant.is_opaque() ? constant.encoded() : constant.stored().bytes();
  constexpr int64_t widest_element = 16;
  const bool is_cut = std::ssize(bytes) / widest_element > most;
  return "bytes=" + quoted_text(is_cut ? bytes.substr(0, most * widest_element) : bytes);
}

/// The arguments of a Const. A constant that is stored short is never expanded.
std::string constant_arguments(const Constant& constant, int64_t most) {
  const std::string dtype = ", dtype=" + to_string(constant.dtype());
  const std::string typed_shape = dtype + ", shape=" + to_string(Shape(constant.dims()));
  if (constant.is_opaque() || !has_literals(constant.dtype()))
    return bytes_notation(constant, most) + typed_shape;
  const Tensor& stored = constant.stored();
  if (constant.size() == 0) return "value=[]" + typed_shape;
  if (constant.size() > 1 && constant.is_uniform()) return "value=" + format_element(stored, 0) + typed_shape;
  constexpr int64_t always_expanded = 64;
  if (constant.size() <= most && constant.size() <= std::max(stored.size(), always_expanded)) {
    return "value=" + format_values(constant.tensor(), most) + dtype;
  }
  std::string values = "value=[";
  for (int64_t i = 0; i < std::clamp<int64_t>(most, 1, stored.size()); ++i)
    values += format_element(stored, i) + ", ";
  return values + "...]" + typed_shape;
}

/// A shape needs marking only where the op does not say that it is one.
std::string attr_text(const AttrValue& value, bool is_declared, const PrintOptions& options) {
  using Kind = AttrValue::Kind;
  std::vector<std::string> parts;
  if (value.kind() == Kind::tensor)
    return "Const(" + constant_arguments(value.constant(), options.most_values) + ")";
  if (value.kind() == Kind::shape && !is_declared) return "shape(" + to_string(value) + ")";
  if (value.kind() == Kind::list) {
    for (const AttrValue& item : value.list()) parts.push_back(attr_text(item, is_declared, options));
    return "[" + join(parts, ", ") + "]";
  }
  if (value.kind() != Kind::function || (is_declared && value.function().attrs.empty()))
    return to_string(value);
  parts.push_back(to_string(value));
  for (const auto& [name, inner] : value.function().attrs) {
    parts.push_back(name_notation(name) + "=" + attr_text(inner, false, options));
  }
  return "function(" + join(parts, ", ") + ")";
}

bool goes_without_saying(const Node& node, const std::string& name, const AttrValue& value) {
  const AttrDef* definition = node.op->find_attr(name);
  if (definition == nullptr) return false;
  return definition->default_value == value || std::ranges::any_of(node.op->inputs, [&](const ArgDef& input) {
           if (input.number_attr == name || input.type_list_attr == name) return true;
           const AttrValue* length = input.number_attr.empty() ? nullptr : node.find_attr(input.number_attr);
           return input.type_attr == name && (length == nullptr || *length != AttrValue(0));
         });
}

/// With brackets around the op's list arguments, if the node has the inputs that its op asks for.
std::vector<std::string> bracketed_inputs(const Node& node, std::span<const std::string> inputs) {
  std::vector<std::string> written;
  try {
    if (input_count(node) != std::ssize(inputs)) return {inputs.begin(), inputs.end()};
  } catch (const Error&) {
    return {inputs.begin(), inputs.end()};
  }
  for (const ArgDef& argument : node.op->inputs) {
    const size_t length = argument_length(node, argument);
    written.push_back(argument.is_list() ? "[" + join(inputs.first(length), ", ") + "]" : inputs[0]);
    inputs = inputs.subspan(length);
  }
  return written;
}

std::string port_notation(std::string_view node, int port) {
  return to_string(TensorName{name_notation(node), port});
}

}  // namespace

std::string name_notation(std::string_view name) {
  if (is_plain_name(name)) return std::string(name);
  std::string quoted = "`";
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    if (letter == '`' || letter == '\\') quoted += '\\';
    quoted += byte < 0x20 || byte > 0x7E ? fmt::format("\\x{:02x}", byte) : std::string(1, letter);
  }
  return quoted + "`";
}

std::string attr_notation(const AttrValue& value, const PrintOptions& options) {
  return attr_text(value, true, options);
}

std::string call_notation(const Node& node, std::span<const std::string> inputs,
                          std::span<const std::string> controls, const PrintOptions& options) {
  std::vector<std::string> parts = bracketed_inputs(node, inputs);
  for (const std::string& control : controls) parts.push_back("^" + control);
  const Constant* constant = constant_of(node);
  if (constant != nullptr) parts.push_back(constant_arguments(*constant, options.most_values));
  for (const auto& [name, value] : node.attrs) {
    if (constant != nullptr && (name == "value" || name == "dtype")) continue;
    if (name == output_shapes_attr && !options.all_attrs && !options.output_shapes) continue;
    if (!options.all_attrs && goes_without_saying(node, name, value)) continue;
    const bool is_declared = node.op->find_attr(name) != nullptr || name == output_shapes_attr;
    parts.push_back(name_notation(name) + "=" + attr_text(value, is_declared, options));
  }
  if (!node.device.empty()) parts.push_back("device=" + quoted_text(node.device));
  return name_notation(node.op->name) + "(" + join(parts, ", ") + ")";
}

std::string node_notation(const Graph& graph, NodeId id, const PrintOptions& options) {
  PrintOptions own = options;
  std::vector<std::string> inputs;
  for (const Port input : graph.inputs(id)) {
    inputs.push_back(graph.contains(input.node) ? port_notation(graph.name(input.node), input.index) : "?");
    // T does not follow from an input of unknown type.
    own.all_attrs |= graph.contains(input.node) && !graph.node(input.node).op->has_signature();
  }
  auto controls =
      mapped(graph.control_inputs(id), [&](NodeId from) { return name_notation(graph.name(from)); });
  std::ranges::sort(controls);
  return name_notation(graph.name(id)) + " = " + call_notation(graph.node(id), inputs, controls, own);
}

std::string graph_notation(const Graph& graph, const PrintOptions& options) {
  std::string text;
  for (const NodeId id : topological_order(graph)) text += node_notation(graph, id, options) + "\n";
  return text;
}

std::string excerpt_notation(const Excerpt& excerpt, const Evidence& evidence, const PrintOptions& options) {
  std::unordered_map<NodeId, std::string> nodes;
  std::unordered_map<Port, std::string> outside;
  for (const Evidence::Input& input : evidence.inputs) {
    outside[input.port] = name_notation(input.name);
    nodes[input.port.node] = parse_tensor_name(input.name).node;
  }
  for (const Excerpt* side : {&evidence.before, &evidence.after, &excerpt}) {
    for (const Excerpt::Entry& entry : side->nodes) nodes[entry.id] = entry.node->name;
  }
  const auto name_of = [&](NodeId id) { return nodes.try_emplace(id, fmt::format("#{}", id)).first->second; };
  const auto input_text = [&](Port input) {
    return outside.contains(input) ? outside[input] : port_notation(name_of(input.node), input.index);
  };
  const auto control_text = [&](NodeId id) { return name_notation(name_of(id)); };
  std::string text;
  for (const Excerpt::Entry& entry : excerpt.nodes) {
    const std::string call = call_notation(*entry.node, mapped(entry.inputs, input_text),
                                           mapped(entry.control_inputs, control_text), options);
    text += name_notation(entry.node->name) + " = " + call + "\n";
  }
  return text;
}

std::string inputs_notation(const Evidence& evidence) {
  std::string text;
  for (const Evidence::Input& input : evidence.inputs) {
    const Node node = make_placeholder(input.name, input.dtype, input.shape);
    text += name_notation(input.name) + " = " + call_notation(node, {}, {}) + "\n";
  }
  return text;
}

}  // namespace graft
