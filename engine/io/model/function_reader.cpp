#include <charconv>
#include <map>

#include "engine/base/error_context.h"
#include "engine/base/text.h"
#include "engine/io/model/function_def.h"
#include "engine/ops/op_proto.h"

namespace graft {
namespace {

/// Resolves the references of a function's body: "argument", "node:output" and "node:output:index".
class BodyReferences {
 public:
  BodyReferences(Graph& body, const EncodedFunctions& library) : body_(body), library_(library) {}

  void resolve(std::string_view reference, std::vector<Port>& ports) {
    const std::vector<std::string> parts = split(reference, ':');
    if (parts.empty() || parts.size() > 3) fail("that is no reference to a tensor");
    const NodeId id = body_.node_named(parts[0]);
    if (body_.node(id).is("_Arg")) {
      if (parts.size() == 3 || (parts.size() == 2 && parts[1] != "0")) fail("an argument is one tensor");
      ports.push_back({id, 0});
      return;
    }
    if (parts.size() == 1) fail("inside a function, an input is an argument or NODE:OUTPUT:INDEX");
    const std::optional<Run> run = find_output(body_.node(id), parts[1]);
    if (!run) {
      ports.push_back({id, unknown_port(id, reference.substr(parts[0].size() + 1))});
    } else if (parts.size() == 2) {
      for (int i = 0; i < run->length; ++i) ports.push_back({id, run->first + i});
    } else {
      ports.push_back({id, run->first + index_in(*run, parts[2])});
    }
  }

  /// Tells the nodes of unknown ops what their ports stand for.
  void record_port_names() {
    for (const auto& [id, ports] : unknown_ports_) {
      Node node = body_.node(id);
      auto extras = std::make_shared<NodeExtras>(node.extras ? *node.extras : NodeExtras());
      extras->port_names.resize(ports.size());
      for (const auto& [name, port] : ports) extras->port_names[port] = name;
      node.extras = std::move(extras);
      body_.update(id, std::move(node));
    }
  }

 private:
  /// The ports of one named output.
  struct Run {
    int first;
    int length;
  };

  /// Nothing when the op's outputs are unknown.
  std::optional<Run> find_output(const Node& node, const std::string& output) {
    const std::vector<ArgDef>* outputs = outputs_of(*node.op);
    if (outputs == nullptr) return std::nullopt;
    int first = 0;
    for (const ArgDef& argument : *outputs) {
      const int length = argument_length(node, argument);
      if (argument.name == output) return Run{first, length};
      first += length;
    }
    fail("{} has no output named '{}'", node.op->name, output);
  }

  const std::vector<ArgDef>* outputs_of(const Op& op) {
    const auto callee = op.origin == Op::Origin::builtin ? library_.end() : library_.find(op.name);
    if (callee == library_.end()) return op.has_signature() ? &op.outputs : nullptr;
    const auto [known, is_new] = callee_outputs_.try_emplace(op.name);
    if (is_new) {
      pb::OpDef signature;
      callee->second.find(pb::FunctionDef::kSignatureFieldNumber)->parse_into(signature);
      known->second = from_proto(signature).outputs;
    }
    return &known->second;
  }

  static int index_in(Run run, const std::string& digits) {
    int index = -1;
    const char* end = digits.data() + digits.size();
    if (std::from_chars(digits.data(), end, index).ptr != end || index < 0 || index >= run.length) {
      fail("index {} is out of range: that output has {}", digits, counted(run.length, "tensor"));
    }
    return index;
  }

  int unknown_port(NodeId id, std::string_view name) {
    std::map<std::string, int>& ports = unknown_ports_[id];
    return ports.emplace(name, static_cast<int>(ports.size())).first->second;
  }

  Graph& body_;
  const EncodedFunctions& library_;
  std::map<std::string, std::vector<ArgDef>> callee_outputs_;
  std::map<NodeId, std::map<std::string, int>> unknown_ports_;
};

void set_interface_type(Graph& body, NodeId id, const pb::ArgDef& argument) {
  if (!argument.number_attr().empty() || !argument.type_list_attr().empty()) {
    unsupported("'{}' is a list whose length each call chooses, which graft does not support",
                argument.name());
  }
  if (!argument.type_attr().empty()) body.set_attr(id, "T", AttrPlaceholder{argument.type_attr()});
}

void add_arguments(const pb::FunctionDef& proto, Function& function) {
  for (const pb::ArgDef& argument : proto.signature().input_arg()) {
    const NodeId id = function.add_argument(argument.name(), static_cast<DType>(argument.type()));
    set_interface_type(function.body, id, argument);
  }
  for (const pb::ArgAttrEntry& entry : proto.arg_attr()) {
    if (entry.key() >= function.arguments.size()) continue;
    for (const auto& [name, value] : from_proto(entry.value().attr())) {
      if (name != "T" && name != "index")
        function.body.set_attr(function.arguments[entry.key()], name, value);
    }
  }
}

void add_results(const pb::FunctionDef& proto, BodyReferences& references, Function& function) {
  std::map<std::string_view, std::string_view> returned;
  for (const pb::StringEntry& entry : proto.ret()) returned[entry.key()] = entry.value();
  for (const pb::ArgDef& result : proto.signature().output_arg()) {
    in_context(fmt::format("result '{}'", result.name()), [&] {
      const NodeId id = function.add_result(result.name(), static_cast<DType>(result.type()), {});
      set_interface_type(function.body, id, result);
      if (!returned.contains(result.name())) fail("nothing is returned for it");
      std::vector<Port> ports;
      references.resolve(returned[result.name()], ports);
      if (ports.size() != 1) fail("{} are returned for it", counted(std::ssize(ports), "tensor"));
      function.body.set_input(id, 0, ports[0]);
    });
  }
  // A map's entries come in any order.
  std::map<std::string_view, std::string_view> must_run;
  for (const pb::StringEntry& entry : proto.control_ret()) must_run[entry.key()] = entry.value();
  for (const auto& [key, name] : must_run) {
    function.body.add_control(function.body.node_named(name), function.control_sink);
  }
}

/// The arguments stay, for what they say besides name and type.
std::string carried_function_fields(pb::FunctionDef proto) {
  proto.mutable_signature()->clear_name();
  proto.mutable_signature()->clear_is_stateful();
  proto.mutable_signature()->clear_control_output();
  proto.clear_ret();
  proto.clear_attr();
  proto.clear_control_ret();
  proto.clear_arg_attr();
  return proto.SerializeAsString();
}

}  // namespace

Function read_function(const WireField& function_def, const EncodedFunctions& library, NodeReader& nodes) {
  std::vector<WireField> node_defs;
  std::string other_fields;
  for (const WireField& field : WireFields(function_def)) {
    if (field.is(pb::FunctionDef::kNodeDefFieldNumber)) {
      node_defs.push_back(field);
    } else {
      other_fields += field.encoded;
    }
  }
  pb::FunctionDef proto;
  WireField{other_fields, function_def.offset}.parse_into(proto);

  Function function = Function::named(proto.signature().name());
  function.stateful = proto.signature().is_stateful();
  function.attrs = from_proto(proto.attr());
  add_arguments(proto, function);
  BodyReferences references(function.body, library);
  nodes.read_into(function.body, node_defs, [&](std::string_view input, std::vector<Port>& ports) {
    references.resolve(input, ports);
  });
  add_results(proto, references, function);
  references.record_port_names();
  function.carried_fields = carried_function_fields(std::move(proto));
  return function;
}

}  // namespace graft
