#pragma once

#include <string_view>

namespace graft {

/// "1.2.3".
std::string_view version();

}  // namespace graft
