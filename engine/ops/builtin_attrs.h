#pragma once

#include <string_view>

namespace graft {

/// Whether any built-in op has the attribute. It spares parsing the signatures of them all.
bool some_builtin_op_has(std::string_view attr);

}  // namespace graft
