#pragma once

#include <string>

// The ops that the interpreter runs, sorted by name.

namespace graft {

/// A name on each line.
std::string op_list_text();
std::string op_list_json();
/// The page docs/ops.md.
std::string op_list_markdown();

}  // namespace graft
