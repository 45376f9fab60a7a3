#include "engine/io/model/node_def.h"

#include "engine/base/error.h"
#include "engine/ops/op_proto.h"
#include "engine/ops/upgrades.h"

namespace graft {
namespace {

/// Below this, a copy is cheaper than sharing.
constexpr size_t smallest_shared_tensor = 4096;

std::shared_ptr<const NodeExtras> extras_from(const std::string& fields) {
  if (fields.empty()) return nullptr;
  pb::NodeDef proto;
  WireField{fields}.parse_into(proto);
  const pb::NodeDebugInfo& debug_info = proto.experimental_debug_info();
  auto extras = std::make_shared<NodeExtras>();
  extras->original_node_names = {debug_info.original_node_names().begin(),
                                 debug_info.original_node_names().end()};
  extras->original_function_names = {debug_info.original_func_names().begin(),
                                     debug_info.original_func_names().end()};
  proto.clear_experimental_debug_info();
  extras->carried_fields = proto.SerializeAsString();
  return extras;
}

void add_extras(const NodeExtras& extras, WireWriter& node_def) {
  pb::NodeDebugInfo debug_info;
  for (const std::string& name : extras.original_node_names) debug_info.add_original_node_names(name);
  for (const std::string& name : extras.original_function_names) debug_info.add_original_func_names(name);
  if (debug_info.ByteSizeLong() > 0) node_def.add(pb::NodeDef::kExperimentalDebugInfoFieldNumber, debug_info);
  node_def.append(extras.carried_fields);
}

void check_stored_name(const std::string& name) {
  if (name.empty()) fail("it has no name");
  // TensorFlow's own passes make names that start with '_', and its runtime takes them.
  if (!is_legal_node_name(name[0] == '_' ? "x" + name : name)) {
    throw Error("TensorFlow does not allow this name", "a name holds only letters, digits and . _ - /");
  }
}

void connect_node(Graph& graph, NodeId id, const WireField& node_def, const InputResolver& resolve,
                  std::vector<Port>& ports) {
  ports.clear();
  for (const WireField& field : WireFields(node_def)) {
    if (!field.is(pb::NodeDef::kInputFieldNumber)) continue;
    try {
      if (field.bytes.starts_with('^')) {
        graph.add_control(graph.node_named(field.bytes.substr(1)), id);
      } else {
        resolve(field.bytes, ports);
      }
    } catch (const Error& error) {
      throw error.within(fmt::format("node '{}': input '{}'", graph.name(id), field.bytes));
    }
  }
  graph.set_inputs(id, ports);
}

}  // namespace

void NodeReader::read_into(Graph& graph, std::span<const WireField> node_defs, const InputResolver& resolve) {
  auto id = static_cast<NodeId>(graph.id_limit());
  graph.reserve(id + node_defs.size());
  for (const WireField& node_def : node_defs) graph.add(read_node(node_def));
  std::vector<Port> ports;
  for (const WireField& node_def : node_defs) connect_node(graph, id++, node_def, resolve, ports);
}

Node NodeReader::read_node(const WireField& node_def) {
  Node node;
  std::string other_fields;
  size_t input_count = 0;
  attr_fields_.clear();
  try {
    for (const WireField& field : WireFields(node_def)) {
      switch (field.type == WireField::Type::bytes ? field.number : 0) {
        case pb::NodeDef::kNameFieldNumber: node.name = field.bytes; break;
        case pb::NodeDef::kOpFieldNumber: node.op = &op_named(field.bytes); break;
        case pb::NodeDef::kInputFieldNumber: ++input_count; break;
        case pb::NodeDef::kDeviceFieldNumber: node.device = field.bytes; break;
        case pb::NodeDef::kAttrFieldNumber: attr_fields_.push_back(field); break;
        default: other_fields += field.encoded;
      }
    }
    node.attrs.reserve(attr_fields_.size());
    for (const WireField& field : attr_fields_) read_attr(field, node.attrs);
    check_stored_name(node.name);
    if (node.op == nullptr || node.op->name.empty()) fail("it has no op");
    for (const std::string& attr : upgrade_attrs(*node.op, node.attrs, input_count))
      upgrades_.insert(fmt::format("'{}' of {}", attr, node.op->name));
    node.extras = extras_from(other_fields);
  } catch (const Error& error) {
    throw error.within(node.name.empty() ? "a node" : fmt::format("node '{}'", node.name));
  }
  return node;
}

void NodeReader::read_attr(const WireField& entry, Attrs& attrs) {
  constexpr size_t longest_known = 128;
  const bool may_recur = entry.bytes.size() <= longest_known;
  const auto known = may_recur ? known_attrs_.find(entry.bytes) : known_attrs_.end();
  if (known != known_attrs_.end()) return attrs.set(known->second.first, known->second.second);
  auto [name, value] = decode_attr(entry);
  // Each constant keeps storage of its own, by which the verifier tells tensors apart.
  if (may_recur && value.kind() != AttrValue::Kind::tensor)
    known_attrs_.try_emplace(entry.bytes, name, value);
  attrs.set(name, std::move(value));
}

Attrs::Entry NodeReader::decode_attr(const WireField& entry) {
  std::string name;
  WireField value;
  for (const WireField& field : WireFields(entry)) {
    if (field.is(pb::AttrEntry::kKeyFieldNumber)) name = field.bytes;
    if (field.is(pb::AttrEntry::kValueFieldNumber)) value = field;
  }
  try {
    if (const std::optional<Tensor> tensor = shared_tensor(value)) return {std::move(name), *tensor};
    value.parse_into(scratch_);
    AttrValue decoded = from_proto(scratch_);
    return {std::move(name), std::move(decoded)};
  } catch (const Error& error) {
    throw error.within(fmt::format("attribute '{}'", name));
  }
}

std::optional<Tensor> NodeReader::shared_tensor(const WireField& value) const {
  if (value.bytes.size() < smallest_shared_tensor) return std::nullopt;
  const std::optional<WireField> tensor = value.find(pb::AttrValue::kTensorFieldNumber);
  if (!tensor || tensor->encoded.size() != value.bytes.size()) return std::nullopt;
  std::string_view content;
  std::string description;
  for (const WireField& field : WireFields(*tensor)) {
    if (field.is(pb::TensorProto::kTensorContentFieldNumber)) {
      content = field.bytes;
    } else if (field.number < pb::TensorProto::kTensorContentFieldNumber) {
      description += field.encoded;
    }
  }
  pb::TensorProto proto;
  WireField{description, tensor->offset}.parse_into(proto);
  const auto dtype = static_cast<DType>(proto.dtype());
  const Shape shape = from_proto(proto.tensor_shape());
  const bool is_plain = element_size(dtype) > 0 && dtype != DType::boolean;
  if (content.empty() || !is_plain || !shape.is_fully_known()) return std::nullopt;
  return Tensor::view(dtype, shape.dims(), owner_, content);
}

const WireWriter& NodeWriter::encode(const Node& node, NodeId id) {
  node_def_.clear();
  node_def_.add(pb::NodeDef::kNameFieldNumber, node.name);
  node_def_.add(pb::NodeDef::kOpFieldNumber, node.op->name);
  for (const Port input : graph_.inputs(id)) node_def_.add(pb::NodeDef::kInputFieldNumber, spell_(input));
  for (const NodeId control : graph_.control_inputs(id)) {
    node_def_.add(pb::NodeDef::kInputFieldNumber, "^" + graph_.name(control));
  }
  if (!node.device.empty()) node_def_.add(pb::NodeDef::kDeviceFieldNumber, node.device);
  for (const auto& [name, value] : node.attrs) add_attr(name, value);
  if (node.extras) add_extras(*node.extras, node_def_);
  return node_def_;
}

void NodeWriter::add_attr(const std::string& name, const AttrValue& value) {
  entry_.clear();
  entry_.add(pb::AttrEntry::kKeyFieldNumber, name);
  const Constant* constant = value.kind() == AttrValue::Kind::tensor ? &value.constant() : nullptr;
  if (constant != nullptr && constant->stored().bytes().size() >= smallest_shared_tensor &&
      constant->stored().size() == constant->size()) {
    pb::TensorProto description;
    description.set_dtype(static_cast<pb::DataType>(constant->dtype()));
    to_proto(constant->dims(), *description.mutable_tensor_shape());
    WireWriter tensor;
    tensor.append(description.SerializeAsString());
    tensor.add_content(pb::TensorProto::kTensorContentFieldNumber, constant->stored());
    WireWriter attr_value;
    attr_value.add(pb::AttrValue::kTensorFieldNumber, tensor);
    entry_.add(pb::AttrEntry::kValueFieldNumber, attr_value);
  } else {
    scratch_.Clear();
    to_proto(value, scratch_);
    entry_.add(pb::AttrEntry::kValueFieldNumber, scratch_);
  }
  node_def_.add(pb::NodeDef::kAttrFieldNumber, entry_);
}

}  // namespace graft
