#pragma once

#include <string>

namespace graft {

/// With ".../" for each run of scopes such as "StatefulPartitionedCall/". Inlining puts them before most
/// names, and they would drown the rest.
std::string without_call_scopes(std::string text);

}  // namespace graft
