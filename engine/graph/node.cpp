#include "engine/graph/node.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "engine/base/error.h"
#include "engine/base/limits.h"
#include "engine/base/text.h"
#include "engine/graph/arguments.h"
#include "engine/ops/defined_ops.h"

namespace graft {
namespace {

std::optional<int> tensor_count(const Node& node, const std::vector<ArgDef>& arguments) {
  if (!node.op->has_signature()) return std::nullopt;
  int count = 0;
  for (const ArgDef& argument : arguments) count += argument_length(node, argument);
  return count;
}

DType dtype_in(const AttrValue* value) {
  return value != nullptr && value->kind() == AttrValue::Kind::dtype ? value->dtype() : DType::invalid;
}

/// The argument to which a tensor belongs, and its place in that. A blank one when there is none.
std::pair<const ArgDef&, int> find_argument(const Node& node, const std::vector<ArgDef>& arguments,
                                            int index) {
  static const ArgDef unknown;
  for (const ArgDef& argument : arguments) {
    const int length = argument_length(node, argument);
    if (index < length) return {argument, index};
    index -= length;
  }
  return {unknown, 0};
}

DType dtype_at(const Node& node, const std::vector<ArgDef>& arguments, int index) {
  const auto [argument, place] = find_argument(node, arguments, index);
  DType dtype = argument.type;
  if (!argument.type_attr.empty()) dtype = dtype_in(node.find_attr(argument.type_attr));
  if (!argument.type_list_attr.empty()) dtype = dtype_in(&node.attr(argument.type_list_attr).list()[place]);
  return argument.is_reference && dtype != DType::invalid ? reference_to(dtype) : dtype;
}

void infer_attr(Node& node, const std::string& name, const AttrValue& value) {
  const AttrValue* given = node.attrs.find(name);
  if (given != nullptr && *given != value) {
    fail("{} has {}={}, but an input needs {}", node.op->name, name, to_string(*given), to_string(value));
  }
  const AttrDef* definition = node.op->find_attr(name);
  const bool is_restricted = definition != nullptr && !definition->is_list && !definition->allowed.empty();
  if (is_restricted && std::ranges::find(definition->allowed, value) == definition->allowed.end()) {
    fail("{} does not take {}={}", node.op->name, name, to_string(value));
  }
  node.attrs.set(name, value);
}

void collect_functions(const AttrValue& value, std::vector<std::string>& names) {
  if (value.kind() == AttrValue::Kind::list) {
    for (const AttrValue& item : value.list()) collect_functions(item, names);
  } else if (value.kind() == AttrValue::Kind::function && !value.function().name.empty()) {
    names.push_back(value.function().name);
    for (const auto& [key, inner] : value.function().attrs) collect_functions(inner, names);
  }
}

bool may_start_name(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '.';
}
bool may_continue_name(char letter) {
  return may_start_name(letter) || letter == '_' || letter == '/' || letter == '-';
}

}  // namespace

const AttrValue* Node::find_attr(std::string_view attr_name) const {
  if (const AttrValue* own = attrs.find(attr_name)) return own;
  const AttrDef* definition = op->find_attr(attr_name);
  return definition != nullptr && definition->default_value ? &*definition->default_value : nullptr;
}

const AttrValue& Node::attr(std::string_view attr_name) const {
  const AttrValue* value = find_attr(attr_name);
  if (value == nullptr) fail("node '{}' ({}) lacks the attribute '{}'", name, op->name, attr_name);
  return *value;
}

Node make_node(std::string name, std::string_view op, Attrs attrs) {
  return {std::move(name), &op_named(op), std::move(attrs)};
}

Node make_const(std::string name, Constant value) {
  const DType dtype = value.dtype();
  return make_node(std::move(name), "Const", {{"dtype", dtype}, {"value", std::move(value)}});
}

Node make_identity(std::string name, DType dtype) {
  return make_node(std::move(name), "Identity", {{"T", without_reference(dtype)}});
}

Node make_placeholder(std::string name, DType dtype, Shape shape) {
  return make_node(std::move(name), "Placeholder",
                   {{"dtype", without_reference(dtype)}, {"shape", std::move(shape)}});
}

const Constant* constant_of(const Node& node) {
  const AttrValue* value = node.is("Const") ? node.attrs.find("value") : nullptr;
  return value != nullptr && value->kind() == AttrValue::Kind::tensor ? &value->constant() : nullptr;
}

int argument_length(const Node& node, const ArgDef& argument) {
  if (!argument.type_list_attr.empty())
    return static_cast<int>(node.attr(argument.type_list_attr).list().size());
  if (argument.number_attr.empty()) return 1;
  const int64_t length = node.attr(argument.number_attr).integer();
  if (length < 0 || length > limits::ports) {
    fail("node '{}' has {}={}, outside 0 to {}", node.name, argument.number_attr, length, limits::ports);
  }
  return static_cast<int>(length);
}

std::optional<int> input_count(const Node& node) { return tensor_count(node, node.op->inputs); }
std::optional<int> output_count(const Node& node) { return tensor_count(node, node.op->outputs); }
const ArgDef& argument_at(const Node& node, size_t slot) {
  return find_argument(node, node.op->inputs, static_cast<int>(slot)).first;
}

const ArgDef& argument_of_output(const Node& node, size_t port) {
  return find_argument(node, node.op->outputs, static_cast<int>(port)).first;
}

DType input_dtype(const Node& node, int slot) { return dtype_at(node, node.op->inputs, slot); }
DType output_dtype(const Node& node, int port) { return dtype_at(node, node.op->outputs, port); }

void infer_attrs(Node& node, const std::vector<std::vector<DType>>& input_types) {
  const Op& op = *node.op;
  if (input_types.size() != op.inputs.size()) {
    fail("{} takes {}, not {}", op.name, counted(std::ssize(op.inputs), "input"), input_types.size());
  }
  for (size_t i = 0; i < input_types.size(); ++i) {
    const ArgDef& argument = op.inputs[i];
    std::vector<DType> types = input_types[i];
    std::ranges::transform(types, types.begin(), without_reference);
    if (!argument.is_list() && types.size() != 1)
      fail("input '{}' of {} is one tensor", argument.name, op.name);
    if (!argument.number_attr.empty()) infer_attr(node, argument.number_attr, std::ssize(types));
    if (!argument.type_list_attr.empty() && std::ranges::count(types, DType::invalid) == 0) {
      infer_attr(node, argument.type_list_attr, AttrValue::list_of(types));
    }
    for (const DType type : types) {
      if (type == DType::invalid) continue;
      if (!argument.type_attr.empty()) infer_attr(node, argument.type_attr, type);
      if (argument.type != DType::invalid && argument.type != type) {
        fail("input '{}' of {} is {}, not {}", argument.name, op.name, to_string(argument.type),
             to_string(type));
      }
    }
  }
  if (!is_defined(op)) return;
  // The op that TensorFlow has may lack a definition's defaults.
  for (const AttrDef& attr : op.attrs) {
    if (attr.default_value && node.attrs.find(attr.name) == nullptr)
      node.attrs.set(attr.name, *attr.default_value);
  }
}

std::vector<std::string> referenced_functions(const Node& node) {
  std::vector<std::string> names;
  for (const auto& [key, value] : node.attrs) collect_functions(value, names);
  return names;
}

bool is_legal_node_name(std::string_view name) {
  bool at_start = true;
  for (const char letter : name) {
    if (at_start ? !may_start_name(letter) : !may_continue_name(letter) && letter != '>') return false;
    at_start = letter == '>';
  }
  return !at_start;
}

std::string legal_node_name(std::string_view name) {
  if (is_legal_node_name(name)) return std::string(name);
  std::string legal;
  for (const char letter : name) {
    if (!legal.empty() || may_start_name(letter)) legal += may_continue_name(letter) ? letter : '_';
  }
  return legal.empty() ? "node" : legal;
}

TensorName parse_tensor_name(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon != std::string_view::npos) {
    int port = 0;
    const char* end = text.data() + text.size();
    const auto [stop, problem] = std::from_chars(text.data() + colon + 1, end, port);
    if (problem == std::errc() && stop == end && port >= 0) return {std::string(text.substr(0, colon)), port};
  }
  return {std::string(text)};
}

std::string to_string(const TensorName& name) {
  return name.port == 0 ? name.node : fmt::format("{}:{}", name.node, name.port);
}

}  // namespace graft
