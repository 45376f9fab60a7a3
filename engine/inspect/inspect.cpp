#include "engine/inspect/inspect.h"

#include <fmt/format.h>

#include "engine/base/text.h"
#include "engine/inspect/records.h"

namespace graft {
namespace {

Json signature_tensor_records(const std::map<std::string, SignatureTensor>& tensors) {
  Json records = Json::object();
  for (const auto& [key, entry] : tensors) {
    Json& record = records[key] = tensor_record(entry.tensor, entry.dtype, entry.shape);
    if (!entry.components.empty()) record["components"] = entry.components;
  }
  return records;
}

}  // namespace

Json signature_records(const std::map<std::string, Signature>& signatures) {
  Json records = Json::object();
  for (const auto& [key, signature] : signatures) {
    records[key] = {{"method", signature.method},
                    {"inputs", signature_tensor_records(signature.inputs)},
                    {"outputs", signature_tensor_records(signature.outputs)}};
  }
  return records;
}

Json tensor_record(const std::string& name, DType dtype, const Shape& shape) {
  return {{"name", name},
          {"dtype", dtype == DType::invalid ? Json() : Json(to_string(dtype))},
          {"shape", shape.has_rank() ? Json(shape.dims()) : Json()}};
}

std::string tensor_type_text(const Json& tensor) {
  const Json& dtype = tensor.at("dtype");
  const Json& shape = tensor.at("shape");
  if (dtype.is_null() && shape.is_null()) return "unknown";
  return (dtype.is_null() ? "?" : dtype.get<std::string>()) +
         (shape.is_null() ? ", any shape" : to_string(Shape(shape.get<Dims>())));
}

std::string titled_section(const std::string& title, const std::string& body) {
  return body.empty() ? "" : "\n" + printable(title) + "\n" + body;
}

std::string first_rows(TextRows rows, int64_t most) {
  const int64_t rest = std::ssize(rows) - most;
  if (rest <= 0) return format_columns(rows, "  ");
  rows.resize(most);
  return format_columns(rows, "  ") + fmt::format("  and {} more (see --json)\n", with_separators(rest));
}

std::string describe_model(const Model& model, const TagSets& tag_sets, Rendering rendering) {
  const Json record = overview_record(model, tag_sets);
  return rendering == Rendering::json ? json_text(record) : overview_text(record);
}

std::string describe_node(const Model& model, const std::string& name, const std::string& function,
                          Rendering rendering) {
  const Json record = node_record(model, name, function);
  return rendering == Rendering::json ? json_text(record) : node_text(record);
}

}  // namespace graft
