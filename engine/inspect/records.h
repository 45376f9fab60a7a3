#pragma once

#include "engine/base/columns.h"
#include "engine/base/json.h"
#include "engine/inspect/inspect.h"

// What `inspect` finds is a JSON record first. Its text is made from the record, so the two cannot disagree.

namespace graft {

Json overview_record(const Model& model, const TagSets& tag_sets);
std::string overview_text(const Json& record);

Json node_record(const Model& model, const std::string& name, const std::string& function);
std::string node_text(const Json& record);

Json signature_records(const std::map<std::string, Signature>& signatures);
/// "name", "dtype" and "shape". What is unknown is null, and an unknown dimension -1.
Json tensor_record(const std::string& name, DType dtype, const Shape& shape);
/// "float32[?, 3]", from such a record.
std::string tensor_type_text(const Json& tensor);

/// A blank line, the title and the body; nothing when the body is empty.
std::string titled_section(const std::string& title, const std::string& body);
/// Indented, and with a count in the place of the rest: a node may have many thousands of neighbours.
std::string first_rows(TextRows rows, int64_t most = 40);

}  // namespace graft
