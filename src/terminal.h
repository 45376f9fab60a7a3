#pragma once

#include <string_view>

#include "engine/base/error.h"

namespace graft::cli {

/// Whether --quiet was given.
bool& quiet();

/// To standard output.
void print_result(std::string_view text);
/// To standard error.
void print_aside(std::string_view text);
/// To standard error, in colour on a terminal unless NO_COLOR is set. --quiet hides warnings.
void print_diagnostic(const Diagnostic& diagnostic);
void print_warning(std::string message);

}  // namespace graft::cli
