#include "engine/analysis/shapes.h"
#include "engine/audit/record.h"
#include "engine/base/vectors.h"
#include "engine/graph/signatures.h"

namespace graft {
namespace {

using AuditedTensors = std::map<std::string, AuditedSignature::TensorType>;

class TypeReader {
 public:
  explicit TypeReader(const Model& model) : model_(model) {}

  AuditedTensors of_keys(const SignatureTensors& tensors) {
    AuditedTensors types;
    for (const auto& [key, entry] : tensors) {
      // A sparse tensor's dense shape is in none of its components.
      if (entry.components.empty() || entry.shape.has_rank()) types[key] = {entry.dtype, entry.shape};
    }
    for (const auto& [key, component, tensor] : keyed_tensors(tensors)) {
      if (component) types[key_label(key, component)] = inferred(tensor);
    }
    return types;
  }

  AuditedTensors of_names(const std::vector<std::string>& tensors) {
    AuditedTensors types;
    for (const std::string& tensor : tensors) types[tensor] = inferred(tensor);
    return types;
  }

 private:
  AuditedSignature::TensorType inferred(const std::string& tensor) {
    const TensorName name = parse_tensor_name(tensor);
    const std::optional<NodeId> node = model_.graph.find(name.node);
    if (!node || output_count(model_.graph.node(*node)) == 0) return {};
    if (!shapes_) shapes_.emplace(model_);
    const Port port{*node, name.port};
    return {without_reference(model_.graph.dtype(port)), shapes_->shape(port)};
  }

  const Model& model_;
  std::optional<ShapeInference> shapes_;
};

Json audited_tensors_record(const AuditedTensors& tensors) {
  const auto dim_record = [](int64_t dim) { return dim == unknown_dim ? Json() : Json(dim); };
  Json::object_t record;
  record.reserve(tensors.size());
  for (const auto& [key, type] : tensors) {
    record.emplace_back(
        key, Json{{"dtype", type.dtype == DType::invalid ? Json() : Json(to_string(type.dtype))},
                  {"shape", type.shape.has_rank() ? Json(mapped(type.shape.dims(), dim_record)) : Json()}});
  }
  return record;
}

}  // namespace

AuditedSignatures audited_signatures(const Model& model) {
  TypeReader types(model);
  if (model.signatures.empty()) {
    return {
        {default_signature_name,
         {types.of_names(model.boundary.inputs), types.of_names(model.boundary.outputs), predict_method}}};
  }
  AuditedSignatures signatures;
  for (const auto& [name, signature] : model.signatures)
    signatures[name] = {types.of_keys(signature.inputs), types.of_keys(signature.outputs), signature.method};
  return signatures;
}

Json signatures_record(const AuditedSignatures& signatures) {
  Json record = Json::object();
  for (const auto& [name, signature] : signatures) {
    record[name] = {{"method", signature.method},
                    {"inputs", audited_tensors_record(signature.inputs)},
                    {"outputs", audited_tensors_record(signature.outputs)}};
  }
  return record;
}

}  // namespace graft
