#include "engine/ops/op_proto.h"

#include "engine/base/error.h"

namespace graft {
namespace {

using AttrKind = AttrValue::Kind;

FunctionRef function_from_proto(const pb::NameAttrList& proto) {
  return {proto.name(), from_proto(proto.attr())};
}

void function_to_proto(const FunctionRef& function, pb::NameAttrList& proto) {
  proto.set_name(function.name);
  to_proto(function.attrs, *proto.mutable_attr());
}

AttrValue::List list_from_proto(const pb::AttrList& proto) {
  AttrValue::List list(proto.s().begin(), proto.s().end());
  list.insert(list.end(), proto.i().begin(), proto.i().end());
  list.insert(list.end(), proto.f().begin(), proto.f().end());
  list.insert(list.end(), proto.b().begin(), proto.b().end());
  for (const int dtype : proto.type()) list.emplace_back(static_cast<DType>(dtype));
  for (const pb::TensorShapeProto& shape : proto.shape()) list.emplace_back(from_proto(shape));
  for (const pb::TensorProto& tensor : proto.tensor()) list.emplace_back(from_proto(tensor));
  for (const pb::NameAttrList& function : proto.func()) list.emplace_back(function_from_proto(function));
  return list;
}

void list_to_proto(const AttrValue::List& list, pb::AttrList& proto) {
  for (const AttrValue& item : list) {
    switch (item.kind()) {
      case AttrKind::text: proto.add_s(item.text()); break;
      case AttrKind::integer: proto.add_i(item.integer()); break;
      case AttrKind::real: proto.add_f(item.real()); break;
      case AttrKind::boolean: proto.add_b(item.boolean()); break;
      case AttrKind::dtype: proto.add_type(static_cast<pb::DataType>(item.dtype())); break;
      case AttrKind::shape: to_proto(item.shape(), *proto.add_shape()); break;
      case AttrKind::tensor: to_proto(item.constant(), *proto.add_tensor()); break;
      case AttrKind::function: function_to_proto(item.function(), *proto.add_func()); break;
      default: fail("a list attribute cannot hold {}", to_string(item));
    }
  }
}

ArgDef arg_from_proto(const pb::ArgDef& proto) {
  return {proto.name(),        static_cast<DType>(proto.type()), proto.type_attr(),
          proto.number_attr(), proto.type_list_attr(),           proto.is_ref()};
}

AttrDef attr_def_from_proto(const pb::AttrDef& proto) {
  AttrDef attr{.name = proto.name(), .is_list = proto.type().starts_with("list(")};
  const std::string word = attr.is_list ? proto.type().substr(5, proto.type().size() - 6) : proto.type();
  for (int number = static_cast<int>(AttrKind::text); number <= static_cast<int>(AttrKind::function);
       ++number) {
    if (to_string(static_cast<AttrKind>(number)) == word) attr.kind = static_cast<AttrKind>(number);
  }
  if (proto.has_default_value()) attr.default_value = from_proto(proto.default_value());
  if (proto.has_minimum()) attr.minimum = proto.minimum();
  attr.allowed = list_from_proto(proto.allowed_values().list());
  return attr;
}

}  // namespace

AttrValue from_proto(const pb::AttrValue& proto, const std::shared_ptr<const void>& owner) {
  switch (proto.value_case()) {
    case pb::AttrValue::kList: return list_from_proto(proto.list());
    case pb::AttrValue::kS: return proto.s();
    case pb::AttrValue::kI: return proto.i();
    case pb::AttrValue::kF: return proto.f();
    case pb::AttrValue::kB: return proto.b();
    case pb::AttrValue::kType: return static_cast<DType>(proto.type());
    case pb::AttrValue::kShape: return from_proto(proto.shape());
    case pb::AttrValue::kTensor: return from_proto(proto.tensor(), owner);
    case pb::AttrValue::kPlaceholder: return AttrPlaceholder{proto.placeholder()};
    case pb::AttrValue::kFunc: return function_from_proto(proto.func());
    case pb::AttrValue::VALUE_NOT_SET: break;
  }
  return {};
}

Attrs from_proto(const AttrEntries& entries, const std::shared_ptr<const void>& owner) {
  Attrs attrs;
  attrs.reserve(entries.size());
  for (const pb::AttrEntry& entry : entries) attrs.set(entry.key(), from_proto(entry.value(), owner));
  return attrs;
}

void to_proto(const AttrValue& value, pb::AttrValue& proto) {
  switch (value.kind()) {
    case AttrKind::none: break;
    case AttrKind::text: proto.set_s(value.text()); break;
    case AttrKind::integer: proto.set_i(value.integer()); break;
    case AttrKind::real: proto.set_f(value.real()); break;
    case AttrKind::boolean: proto.set_b(value.boolean()); break;
    case AttrKind::dtype: proto.set_type(static_cast<pb::DataType>(value.dtype())); break;
    case AttrKind::shape: to_proto(value.shape(), *proto.mutable_shape()); break;
    case AttrKind::tensor: to_proto(value.constant(), *proto.mutable_tensor()); break;
    case AttrKind::function: function_to_proto(value.function(), *proto.mutable_func()); break;
    case AttrKind::placeholder: proto.set_placeholder(value.placeholder().name); break;
    case AttrKind::list: list_to_proto(value.list(), *proto.mutable_list()); break;
  }
}

void to_proto(const Attrs& attrs, AttrEntries& entries) {
  for (const auto& [name, value] : attrs) {
    pb::AttrEntry& entry = *entries.Add();
    entry.set_key(name);
    to_proto(value, *entry.mutable_value());
  }
}

Op from_proto(const pb::OpDef& proto) {
  Op op{.name = proto.name(), .stateful = proto.is_stateful(), .commutative = proto.is_commutative()};
  for (const pb::ArgDef& arg : proto.input_arg()) op.inputs.push_back(arg_from_proto(arg));
  for (const pb::ArgDef& arg : proto.output_arg()) op.outputs.push_back(arg_from_proto(arg));
  for (const pb::AttrDef& attr : proto.attr()) op.attrs.push_back(attr_def_from_proto(attr));
  if (proto.has_deprecation()) op.deprecated_at = proto.deprecation().version();
  return op;
}

}  // namespace graft
