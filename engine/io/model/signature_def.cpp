#include "engine/io/model/signature_def.h"

#include "engine/io/wire/wire.h"
#include "engine/tensor/tensor_proto.h"

namespace graft {
namespace {

using TensorInfos = google::protobuf::RepeatedPtrField<pb::TensorInfoEntry>;

/// For a sparse tensor: indices, values, dense shape.
void collect_component_names(pb::TensorInfo& info, std::vector<std::string*>& names) {
  if (info.has_coo_sparse()) {
    pb::TensorInfo::CooSparse& sparse = *info.mutable_coo_sparse();
    names.insert(names.end(), {sparse.mutable_indices_tensor_name(), sparse.mutable_values_tensor_name(),
                               sparse.mutable_dense_shape_tensor_name()});
  } else if (info.has_composite_tensor()) {
    for (pb::TensorInfo& part : *info.mutable_composite_tensor()->mutable_components()) {
      collect_component_names(part, names);
    }
  } else {
    names.push_back(info.mutable_name());
  }
}

std::map<std::string, SignatureTensor> signature_tensors(const TensorInfos& entries) {
  std::map<std::string, SignatureTensor> tensors;
  for (const pb::TensorInfoEntry& entry : entries) {
    pb::TensorInfo info = entry.value();
    SignatureTensor tensor{info.name(), static_cast<DType>(info.dtype()), from_proto(info.tensor_shape())};
    if (info.has_coo_sparse() || info.has_composite_tensor()) {
      if (!info.has_tensor_shape()) tensor.shape = Shape();
      std::vector<std::string*> names;
      collect_component_names(info, names);
      for (const std::string* name : names) tensor.components.push_back(*name);
      tensor.carried_fields = info.SerializeAsString();
    }
    tensors[entry.key()] = std::move(tensor);
  }
  return tensors;
}

void add_tensor_infos(const std::map<std::string, SignatureTensor>& tensors, TensorInfos& entries) {
  for (const auto& [key, tensor] : tensors) {
    pb::TensorInfoEntry& entry = *entries.Add();
    entry.set_key(key);
    pb::TensorInfo& info = *entry.mutable_value();
    if (tensor.components.empty()) {
      // Without a type, it is an op to run.
      info.set_name(tensor.dtype == DType::invalid ? tensor.tensor : with_port(tensor.tensor));
      info.set_dtype(static_cast<pb::DataType>(tensor.dtype));
      to_proto(tensor.shape, *info.mutable_tensor_shape());
      continue;
    }
    WireField{tensor.carried_fields}.parse_into(info);
    std::vector<std::string*> names;
    collect_component_names(info, names);
    for (size_t i = 0; i < names.size(); ++i) *names[i] = with_port(tensor.components.at(i));
  }
}

}  // namespace

Signature signature_from_proto(const pb::SignatureDef& proto) {
  pb::SignatureDef carried = proto;
  carried.clear_inputs();
  carried.clear_outputs();
  carried.clear_method_name();
  return {signature_tensors(proto.inputs()), signature_tensors(proto.outputs()), proto.method_name(),
          carried.SerializeAsString()};
}

pb::SignatureDef signature_to_proto(const Signature& signature) {
  pb::SignatureDef proto;
  WireField{signature.carried_fields}.parse_into(proto);
  add_tensor_infos(signature.inputs, *proto.mutable_inputs());
  add_tensor_infos(signature.outputs, *proto.mutable_outputs());
  proto.set_method_name(signature.method);
  return proto;
}

std::string with_port(std::string_view tensor) {
  const TensorName name = parse_tensor_name(tensor);
  return name.node + ":" + std::to_string(name.port);
}

}  // namespace graft
