#include "engine/inspect/inspect.h"

#include "engine/base/text.h"
#include "engine/inspect/records.h"

namespace graft {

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
