#pragma once

#include <string_view>
#include <unordered_map>

#include "engine/graph/function.h"
#include "engine/io/model/node_def.h"

namespace graft {

/// A library's FunctionDefs by name, not yet parsed.
using EncodedFunctions = std::unordered_map<std::string_view, WireField>;

Function read_function(const WireField& function_def, const EncodedFunctions& library, NodeReader& nodes);
WireWriter encode_function(const Function& function, const FunctionLibrary& library);

}  // namespace graft
