#include <map>

#include "engine/base/error.h"
#include "engine/graph/traversal.h"
#include "engine/io/model/function_def.h"
#include "engine/ops/defined_ops.h"
#include "engine/ops/op_proto.h"

namespace graft {
namespace {

using ArgDefs = google::protobuf::RepeatedPtrField<pb::ArgDef>;

std::string body_reference(const Graph& body, Port port, const FunctionLibrary& library) {
  const Node& node = body.node(port.node);
  if (node.is("_Arg")) return node.name;
  const auto index = static_cast<size_t>(port.index);
  if (node.extras && index < node.extras->port_names.size()) {
    return fmt::format("{}:{}", node.name, node.extras->port_names[index]);
  }
  const auto callee = node.op->origin == Op::Origin::builtin ? library.end() : library.find(node.op->name);
  if (callee != library.end() && index < callee->second.result_names.size()) {
    return fmt::format("{}:{}:0", node.name, callee->second.result_names[index]);
  }
  int rest = port.index;
  // A definition only guesses at the names of the outputs, where a model may have stated them.
  const Op* stated = is_defined(*node.op) ? find_op(node.op->name) : nullptr;
  for (const ArgDef& output : (stated != nullptr ? stated : node.op)->outputs) {
    const int length = argument_length(node, output);
    if (rest < length) return fmt::format("{}:{}:{}", node.name, output.name, rest);
    rest -= length;
  }
  throw Error(
      fmt::format("the name of output {} of node '{}' ({}) is unknown", index, node.name, node.op->name),
      "give the op's signature with --op-defs");
}

/// Describes a function's arguments or results, keeping what the loaded function said of those that still
/// have their name and type.
class ArgDescriber {
 public:
  explicit ArgDescriber(const ArgDefs& loaded) {
    for (const pb::ArgDef& argument : loaded) loaded_[argument.name()] = &argument;
  }

  pb::ArgDef describe(const std::string& name, const Node& node) const {
    pb::ArgDef argument;
    argument.set_name(name);
    const AttrValue& type = node.attr("T");
    if (type.kind() == AttrValue::Kind::placeholder) {
      argument.set_type_attr(type.placeholder().name);
    } else {
      argument.set_type(static_cast<pb::DataType>(type.dtype()));
    }
    const auto loaded = loaded_.find(name);
    const bool is_unchanged = loaded != loaded_.end() && loaded->second->type() == argument.type() &&
                              loaded->second->type_attr() == argument.type_attr();
    return is_unchanged ? *loaded->second : argument;
  }

 private:
  std::map<std::string_view, const pb::ArgDef*> loaded_;
};

void describe_arguments(const Function& function, const pb::FunctionDef& loaded, pb::FunctionDef& proto) {
  const ArgDefs& loaded_arguments = loaded.signature().input_arg();
  std::map<std::string_view, uint32_t> resource_ids;
  for (const pb::ResourceArgEntry& entry : loaded.resource_arg_unique_id()) {
    if (entry.key() >= static_cast<uint32_t>(loaded_arguments.size())) continue;
    resource_ids[loaded_arguments[static_cast<int>(entry.key())].name()] = entry.value();
  }
  const ArgDescriber describer(loaded_arguments);
  for (uint32_t index = 0; index < function.arguments.size(); ++index) {
    const Node& node = function.body.node(function.arguments[index]);
    const pb::ArgDef& argument = *proto.mutable_signature()->add_input_arg() =
        describer.describe(node.name, node);
    if (argument.type() == pb::DT_RESOURCE && resource_ids.contains(node.name)) {
      pb::ResourceArgEntry& entry = *proto.add_resource_arg_unique_id();
      entry.set_key(index);
      entry.set_value(resource_ids[node.name]);
    }
    Attrs own = node.attrs;
    own.erase("T");
    own.erase("index");
    if (own.empty()) continue;
    pb::ArgAttrEntry& entry = *proto.add_arg_attr();
    entry.set_key(index);
    to_proto(own, *entry.mutable_value()->mutable_attr());
  }
}

/// All but the body and what it returns.
pb::FunctionDef describe_function(const Function& function) {
  pb::FunctionDef loaded;
  WireField{function.carried_fields}.parse_into(loaded);
  pb::FunctionDef proto = loaded;
  proto.clear_resource_arg_unique_id();
  pb::OpDef& signature = *proto.mutable_signature();
  signature.clear_input_arg();
  signature.clear_output_arg();
  signature.set_name(function.name);
  signature.set_is_stateful(function.stateful);
  describe_arguments(function, loaded, proto);
  const ArgDescriber describer(loaded.signature().output_arg());
  for (size_t i = 0; i < function.results.size(); ++i) {
    *signature.add_output_arg() =
        describer.describe(function.result_names[i], function.body.node(function.results[i]));
  }
  to_proto(function.attrs, *proto.mutable_attr());
  for (const NodeId id : function.body.control_inputs(function.control_sink)) {
    if (function.is_interface(id)) continue;
    signature.add_control_output(function.body.name(id));
    pb::StringEntry& entry = *proto.add_control_ret();
    entry.set_key(function.body.name(id));
    entry.set_value(function.body.name(id));
  }
  return proto;
}

/// A stored result has no control inputs, so an Identity waits for them.
Node waiting_identity(const Function& function, size_t result) {
  std::string name = fmt::format("result_{}", result);
  while (function.body.find(name)) name += '_';
  return make_node(name, "Identity", {{"T", function.body.node(function.results[result]).attr("T")}});
}

}  // namespace

WireWriter encode_function(const Function& function, const FunctionLibrary& library) {
  const Graph& body = function.body;
  pb::FunctionDef proto = describe_function(function);
  WireWriter out;
  out.add(pb::FunctionDef::kSignatureFieldNumber, proto.signature());
  proto.clear_signature();
  NodeWriter nodes(body, [&](Port port) { return body_reference(body, port, library); });
  for (const NodeId id : topological_order(body)) {
    if (function.is_interface(id)) continue;
    out.add(pb::FunctionDef::kNodeDefFieldNumber, nodes.encode(body.node(id), id));
  }
  for (size_t i = 0; i < function.results.size(); ++i) {
    const NodeId id = function.results[i];
    pb::StringEntry& entry = *proto.add_ret();
    entry.set_key(function.result_names[i]);
    entry.set_value(body_reference(body, body.input(id, 0), library));
    if (body.control_inputs(id).empty()) continue;
    const Node identity = waiting_identity(function, i);
    out.add(pb::FunctionDef::kNodeDefFieldNumber, nodes.encode(identity, id));
    entry.set_value(identity.name + ":output:0");
  }
  out.append(proto.SerializeAsString());
  return out;
}

}  // namespace graft
